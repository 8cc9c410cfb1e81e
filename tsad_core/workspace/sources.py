"""The bytes behind a dataset: uploads, stored under their digest, and files in the folders named at start-up."""

import hashlib
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, Any

from tsad_core.errors import TsadError
from tsad_core.storage.files import replacing
from tsad_core.workspace.storage import writing

Source = dict[str, str]  # the user's "name" for it, and either a "digest" or a "path"
_MOST_LISTED = 5000


@dataclass(frozen=True)
class Sources:
    uploads: Path
    folders: tuple[Path, ...]

    def store(self, name: str, content: IO[bytes]) -> Source:
        content.seek(0)
        digest = hashlib.file_digest(content, "sha256").hexdigest()  # type: ignore[call-overload]
        if not (self.uploads / digest).exists():
            content.seek(0)
            with writing():
                self.uploads.mkdir(exist_ok=True)
            with replacing(self.uploads / digest) as draft, draft.open("wb") as file:
                shutil.copyfileobj(content, file)
        return {"name": name, "digest": digest}

    def link(self, path: str | Path) -> Source:
        return {"name": Path(path).name, "path": str(self.allowed(path))}

    def allowed(self, path: str | Path) -> Path:
        """The real path, if it lies in a named folder. A link that leads out of the folder does not."""
        real = Path(path).resolve()
        if not any(real.is_relative_to(folder) for folder in self.folders):
            raise TsadError(f"{path} is outside the folders that tsad may read. Start tsad with --folder to add one.")
        return real

    def listed(self) -> list[Path]:
        """Files in the named folders and beneath them, apart from hidden ones."""
        found = (
            path
            for folder in self.folders
            for path in folder.rglob("[!.]*")
            if path.is_file()
            and not any(part.startswith(".") for part in path.relative_to(folder).parts)
            and path.resolve().is_relative_to(folder)
        )
        return sorted(islice(found, _MOST_LISTED))

    def path(self, source: Source) -> Path:
        return self.allowed(source["path"]) if "path" in source else self.uploads / Path(source["digest"]).name

    def version(self, source: Source) -> Any:
        """Changes when the bytes do."""
        if "digest" in source:
            return source["digest"]
        try:
            status = self.path(source).stat()
        except OSError as error:
            raise TsadError(f"Can't open {source['path']}: {error.strerror}. Put it back, or add it again.") from error
        return source["path"], status.st_size, status.st_mtime_ns

    def keep_only(self, digests: Collection[str]) -> None:
        for path in self.uploads.glob("[!.]*"):
            if path.name not in digests:
                path.unlink(missing_ok=True)
