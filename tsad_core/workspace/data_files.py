"""The bytes behind a dataset: uploads, stored under their digest, and files in the folders named at start-up."""

import hashlib
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from tsad_core.errors import TsadError
from tsad_core.storage.files import is_clutter, replacing
from tsad_core.storage.store import writing

DataFile = dict[str, str]  # the user's "name" for it, and either a "digest" or a "path"
_MOST_LISTED = 5000


@dataclass(frozen=True)
class DataFiles:
    uploads: Path
    folders: tuple[Path, ...]

    def store(self, name: str, content: IO[bytes]) -> DataFile:
        content.seek(0)
        digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
        if not (self.uploads / digest).exists():
            content.seek(0)
            with writing():
                self.uploads.mkdir(exist_ok=True)
            with replacing(self.uploads / digest) as draft, draft.open("wb") as file:
                shutil.copyfileobj(content, file)
        return {"name": name, "digest": digest}

    def link(self, path: str | Path) -> DataFile:
        return {"name": Path(path).name, "path": str(self.allowed(path))}

    def allowed(self, path: str | Path) -> Path:
        """The real path, if it lies in a named folder. A link that leads out of the folder does not."""
        real = Path(path).resolve()
        if not any(real.is_relative_to(folder) for folder in self.folders):
            raise TsadError(f"{path} is outside the folders that tsad may read. Start tsad with --folder to add one.")
        return real

    def listed(self) -> list[Path]:
        """Files in the named folders and beneath them, apart from hidden ones and other clutter."""
        found = (
            path
            for folder in self.folders
            for path in folder.rglob("[!.]*")
            if path.is_file()
            and not any(is_clutter(part) for part in path.relative_to(folder).parts)
            and path.resolve().is_relative_to(folder)
        )
        return sorted(islice(found, _MOST_LISTED))

    def path(self, file: DataFile) -> Path:
        return self.allowed(file["path"]) if "path" in file else self.uploads / Path(file["digest"]).name

    def version(self, file: DataFile) -> Any:
        """Changes when the bytes do."""
        if "digest" in file:
            return file["digest"]
        try:
            status = self.path(file).stat()
        except OSError as error:
            raise TsadError(f"Can't open {file['path']}: {error.strerror}. Put it back, or add it again.") from error
        return file["path"], status.st_size, status.st_mtime_ns

    def keep_only(self, digests: Collection[str]) -> None:
        for path in self.uploads.glob("[!.]*"):
            if path.name not in digests:
                with suppress(OSError):  # on Windows it may be open; the next deletion takes it
                    path.unlink()
