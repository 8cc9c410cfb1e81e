from itertools import count

import pytest

from tsad_core.ingest import read


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes under a name that says nothing of the format."""
    numbers = count()

    def save(content):
        path = tmp_path / f"upload{next(numbers)}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read_text(saved):
    """Reads lines as a file, and checks that the options it reports repeat the reading."""

    def read_lines(*lines, **options):
        path = saved("\n".join(lines) + "\n")
        data = read(path, **options)
        again = read(path, **data.options)
        assert again.frame.equals(data.frame)
        assert again.options | {"corrections": 0} == data.options | {"corrections": 0}
        return data

    return read_lines
