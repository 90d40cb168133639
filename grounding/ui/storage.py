"""Where the app keeps visitors' files, and how they go away."""

import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path

KEEP_S = 3600
MOST_BYTES = 20_000_000_000
SWEEP_EVERY_S = 30


class Storage:
    def __init__(self, root: Path) -> None:
        self.served = root.resolve() / "served"  # uploads and what is made from them, under unguessable names
        self.features = root.resolve() / "features"  # never served
        self.example_features = root.resolve() / "example-features"  # kept; holds nothing of any visitor's
        for folder in (self.served, self.features, self.example_features):
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)

    def sweep(self, keep_s: float = KEEP_S, most_bytes: int = MOST_BYTES) -> None:
        """Deletes whatever is too old, then the oldest of the rest until it fits."""
        files: list[tuple[float, int, Path]] = []
        folders: list[tuple[float, int, Path]] = []
        for path in (*self.served.rglob("*"), *self.features.rglob("*")):
            with suppress(FileNotFoundError):
                status = path.stat()  # ctime, because a copy can keep an old mtime
                (folders if path.is_dir() else files).append((status.st_ctime, status.st_size, path))
        total, now = 0, time.time()
        for written, size, path in sorted(files, reverse=True):
            total += size
            if now - written >= keep_s or total > most_bytes:
                path.unlink(missing_ok=True)
        for written, _, folder in sorted(folders, key=lambda entry: entry[2], reverse=True):
            if now - written >= keep_s:  # a newer one may be about to be written to
                with suppress(OSError):
                    folder.rmdir()
        self.restore_examples()

    def restore_examples(self) -> None:
        for kept in self.example_features.rglob("*.safetensors"):
            if not (copy := self.features / kept.relative_to(self.example_features)).exists():
                copy.parent.mkdir(exist_ok=True)
                shutil.copyfile(kept, copy)

    def sweep_in_background(self) -> None:
        def forever() -> None:
            while True:
                with suppress(OSError):  # a full disk must not end the sweeping
                    self.sweep()
                time.sleep(SWEEP_EVERY_S)

        threading.Thread(target=forever, daemon=True).start()
