"""Where the app keeps visitors' files, and how they go away."""

import os
import re
import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil

from grounding.core.errors import GroundingError, SetupError
from grounding.core.files import CACHE, write_whole, writing_to
from grounding.features.cache import SUFFIX
from grounding.ui.gradio_internals import copy_as_upload

KEEP_S = 3600
MOST_BYTES = 20_000_000_000
SWEEP_EVERY_S = 30
EXPIRED = "That upload has expired and was deleted. Upload it again."


class Storage:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.served = self.root / "served"  # a folder for each upload and what is made from it, with a secret name
        self.features = self.root / "features"  # never served
        self.example_features = self.root / "example-features"  # kept; holds nothing of any visitor's
        self.running = self.root / "running"  # an empty file for each app that is using this folder
        self.prepare()

    def prepare(self) -> None:
        """Makes the folders, or makes them again, for their owner alone."""
        with writing_to(CACHE):
            for folder in (self.root, self.served, self.features, self.example_features, self.running):
                folder.mkdir(parents=True, exist_ok=True, mode=0o700)
                if (mode := folder.stat().st_mode) & 0o077:
                    folder.chmod(mode & 0o700)
            if not (mark := self.running / _process_name(os.getpid())).exists():
                mark.touch()

    def as_upload(self, example: Path) -> Path:
        self.prepare()
        with writing_to(CACHE):
            return Path(copy_as_upload(example, self.served))

    def upload(self, address: str) -> Path:
        """From what Gradio told the page when it took the file. Only its secret folder and its name count."""
        folder, name = ["", *re.split(r"[/\\]", address)][-2:]
        if not (re.fullmatch("[0-9a-f]{32,}", folder) and os.path.isfile(path := self.served / folder / name)):
            raise GroundingError(EXPIRED)
        return path

    def delete_what_was_left(self) -> None:
        """By an earlier run. If another app is still at work here, its files are left to age."""
        for mark in self.running.iterdir():
            if mark.name != _process_name(int(mark.name.partition("-")[0])):
                _delete(mark)
        if len(list(self.running.iterdir())) == 1:
            self.sweep(keep_s=0)

    def sweep(self, keep_s: float = KEEP_S, most_bytes: int = MOST_BYTES) -> None:
        """Deletes whatever is too old, then the oldest of the rest until it fits."""
        entries = [*self.served.glob("*"), *(path for path in self.features.rglob("*") if not path.is_dir())]
        total, now = 0, time.time()
        for (written, size), path in sorted(((_age_and_size(path), path) for path in entries), reverse=True):
            total += size
            if now - written >= keep_s or total > most_bytes:
                _delete(path)
        self.prepare()
        for kept in self.example_features.rglob(f"*{SUFFIX}"):
            if not (copy := self.features / kept.relative_to(self.example_features)).exists():
                write_whole(copy, kept.read_bytes(), CACHE)

    def sweep_in_background(self) -> None:
        def forever() -> None:
            while True:
                with suppress(OSError, SetupError):  # a full disk must not end the sweeping
                    self.sweep()
                time.sleep(SWEEP_EVERY_S)

        threading.Thread(target=forever, daemon=True).start()


def _age_and_size(entry: Path) -> tuple[float, int]:
    """An upload's folder lives and goes as one, by when the upload itself last arrived."""
    written, size = [], 0
    for path in (entry, *entry.rglob("*")):
        with suppress(OSError):
            status = path.stat()
            if not path.is_dir():
                size += status.st_size
            if path == entry or (path.parent == entry and not path.is_dir()):
                written.append(status.st_ctime)  # ctime, because a copy can keep an old mtime
    return max(written[1:] or written, default=0), size


def _delete(path: Path) -> None:
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()


def _process_name(pid: int) -> str:
    """With its start, since numbers are used again."""
    with suppress(psutil.Error):
        return f"{pid}-{psutil.Process(pid).create_time() - psutil.boot_time():.1f}"
    return ""
