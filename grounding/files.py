"""Writing files whole, and naming them by content."""

import hashlib
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, wraps
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Yields a temporary path that becomes `path` on success, so no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"partial-{uuid.uuid4().hex}{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def once_per_version(most_files: int) -> Callable[[Callable[[Path], T]], Callable[[Path], T]]:
    """Remembers what a function found in a file, until the file changes."""

    def decorate(read: Callable[[Path], T]) -> Callable[[Path], T]:
        remembered = lru_cache(most_files)(lambda path, *version: read(path))

        @wraps(read)
        def current(path: Path) -> T:
            status = path.stat()
            return remembered(path.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns)

        return current

    return decorate


@once_per_version(4096)
def content_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def bundled(name: str) -> Path:
    """`assets` or `checkpoints`: inside the package when installed, beside it in a checkout."""
    installed = Path(__file__).parent / name
    return installed if installed.is_dir() else Path(__file__).parent.parent / name
