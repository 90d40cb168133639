"""Encoder output on disk, named by all that went into it."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path
from safetensors.torch import load, save

from grounding.core.files import CACHE, write_whole
from grounding.encoders.runtime import Arrays

Key = tuple[object, ...]  # the kind of entry, then every setting and input that it depends on; read by `repr`
Item = TypeVar("Item")

VERSION = 3  # raise it when the same file and settings come to give other arrays
SUFFIX = ".arrays"  # a SHA-256, and then the safetensors file that it is of
DIGEST_BYTES = 32


def default_folder() -> Path:
    return Path(os.environ.get("GROUNDING_CACHE") or user_cache_path("grounding"))


class FeatureCache:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder()

    def one(self, key: Key, compute: Callable[[], Arrays]) -> Arrays:
        [arrays] = self.each(key, [None], lambda _: [compute()])
        return arrays

    def each(
        self, key: Key, items: Sequence[Item], compute: Callable[[list[Item]], Iterable[Arrays]]
    ) -> Iterator[Arrays]:
        """The arrays of each item, in order. `compute` is asked once, lazily, for the items that are missing."""
        known = self.known(key, items)
        missing = [item for item in dict.fromkeys(items) if item not in known]
        computed = iter(compute(missing) if missing else ())
        for item in items:
            if item not in known:
                known[item] = {name: array.contiguous().clone() for name, array in next(computed).items()}
                self.put(key, item, known[item])
            yield known[item]
        next(computed, None)  # lets a decoder finish, so that its process can be used again

    def known(self, key: Key, items: Iterable[Item]) -> dict[Item, Arrays]:
        return {item: arrays for item in items if (arrays := _read(self._path(key, item))) is not None}

    def put(self, key: Key, item: object, arrays: Arrays) -> None:
        content = save(arrays)
        write_whole(self._path(key, item), hashlib.sha256(content).digest() + content, CACHE)

    def _path(self, key: Key, item: object) -> Path:
        name = hashlib.sha256(repr((VERSION, key, item)).encode()).hexdigest()
        return self.folder / name[:2] / f"{name[2:40]}{SUFFIX}"


def _read(path: Path) -> Arrays | None:
    """None for an entry that is missing or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    digest, content = stored[:DIGEST_BYTES], stored[DIGEST_BYTES:]
    with suppress(OSError):
        os.utime(path)  # the app deletes what has not been used for a while
    return load(content) if hashlib.sha256(content).digest() == digest else None
