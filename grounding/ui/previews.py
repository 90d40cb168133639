"""What the browser shows of an upload: the playable copy, stills, and the upright photo."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np
from PIL import Image

from grounding.features.uploads import Clip, Photo
from grounding.files import content_digest, written_whole
from grounding.media import isolation, playable
from grounding.progress import Progress, silent

STILL_SIDE = 640


def url(path: Path) -> str:
    return f"gradio_api/file={quote(path.as_posix())}"


def folder_for(upload: Path) -> Path:
    """Beside the upload, whose folder Gradio names with a secret, so that only its owner can know the address."""
    return upload.parent / hashlib.sha256(content_digest(upload).encode()).hexdigest()[:16]


def playable_copy(clip: Clip, progress: Progress = silent) -> Path:
    path = folder_for(clip.path) / "playable.mp4"
    if not path.exists():
        for fraction in isolation.stream(playable.write_playable, clip.path, path):
            progress(fraction, "Preparing the player")
    return path


def stills(clip: Clip, times_s: Sequence[float]) -> list[str]:
    paths = {time_s: folder_for(clip.path) / f"still-{time_s:.3f}.jpg" for time_s in times_s}
    if missing := [time_s for time_s, path in paths.items() if not path.exists()]:
        frames = clip.frames(missing, playable.even_size(clip.size, STILL_SIDE))
        for time_s, pixels in zip(missing, frames, strict=True):
            save_jpeg(pixels, paths[time_s])
    return [url(paths[time_s]) for time_s in times_s]


def upright_copy(photo: Photo) -> Path:
    path = folder_for(photo.path) / "upright.jpg"
    if not path.exists():
        save_jpeg(photo.picture.pixels, path)
    return path


def save_jpeg(pixels: np.ndarray, path: Path) -> None:
    with written_whole(path) as partial:
        Image.fromarray(pixels).save(partial, quality=88)
