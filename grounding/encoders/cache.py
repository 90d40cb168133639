"""Encoder output on disk, named by what went in."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path
from safetensors import SafetensorError
from safetensors.torch import load, save_file
from torch import Tensor

from grounding.files import written_whole

Arrays = dict[str, Tensor]
Item = TypeVar("Item")


def default_folder() -> Path:
    return Path(os.environ.get("GROUNDING_CACHE") or user_cache_path("grounding"))


class FeatureCache:
    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder()

    def one(self, settings: str, compute: Callable[[], Arrays]) -> Arrays:
        [arrays] = self.each(settings, [None], lambda _: [compute()])
        return arrays

    def each(
        self, settings: str, items: Sequence[Item], compute: Callable[[list[Item]], Iterable[Arrays]]
    ) -> Iterator[Arrays]:
        """The arrays of each item, in order. `compute` is asked once, lazily, for the items that are missing."""
        paths = {item: self._path(f"{settings}|{item!r}") for item in items}
        known = {item: arrays for item, path in paths.items() if (arrays := _read(path)) is not None}
        missing = [item for item in paths if item not in known]
        computed = iter(compute(missing) if missing else ())
        for item in items:
            if item not in known:
                known[item] = {name: array.contiguous().clone() for name, array in next(computed).items()}
                with written_whole(paths[item]) as partial:
                    save_file(known[item], partial)
            yield known[item]
        next(computed, None)  # lets a decoder finish, so that its process can be used again

    def _path(self, key: str) -> Path:
        name = hashlib.sha256(key.encode()).hexdigest()
        return self.folder / name[:2] / f"{name[2:40]}.safetensors"


def _read(path: Path) -> Arrays | None:
    try:
        return load(path.read_bytes())
    except (FileNotFoundError, SafetensorError):
        return None
