"""Files to take away."""

import json
import secrets
from pathlib import Path

from grounding.core import turns
from grounding.core.errors import GroundingError
from grounding.core.files import CACHE, write_whole
from grounding.core.progress import Progress
from grounding.features.clips import Clip
from grounding.media import isolation
from grounding.media.photo import read_photo
from grounding.render import figures, overlays
from grounding.results.answers import MomentResult, ObjectsResult, RegionResult
from grounding.ui import previews

PHOTO_SIDE = 6000


def new_file(upload: Path, name: str) -> Path:
    """A fixed name in a secret folder: nothing that a visitor typed goes into a path."""
    return previews.folder_for(upload) / secrets.token_hex(16) / name


def write_json(result: MomentResult | RegionResult, objects: ObjectsResult | None) -> Path:
    path = new_file(result.media, "grounding.json")
    content = {**(objects.to_dict() if objects else {}), **result.to_dict()}
    write_whole(path, json.dumps(content, ensure_ascii=False).encode(), CACHE)
    return path


def write_figures(result: MomentResult | RegionResult, objects: ObjectsResult | None) -> Path:
    path = new_file(result.media, "figures.png")
    write_whole(path, turns.COPIES.once(lambda: figures.answer_png(result, objects), 1), CACHE)
    return path


def write_photo(result: RegionResult) -> Path:
    path = new_file(result.media, "annotated.jpg")
    pixels = turns.PHOTOS.once(lambda: isolation.call(read_photo, result.media, PHOTO_SIDE), 1).pixels
    label = result.sentence if result.found else f"best guess: {result.sentence}"
    for region in result.matches or result.regions[:1]:
        overlays.draw_box(pixels, region.box, result.size, " ".join(label.split()))
    previews.save_jpeg(pixels, path)
    return path


def write_clip(clip: Clip, span_s: tuple[float, float], objects: ObjectsResult | None, progress: Progress) -> Path:
    if not 0 <= span_s[0] < span_s[1]:
        raise GroundingError("There is no such part of the clip.")
    path = new_file(clip.path, "annotated.mp4" if objects else "moment.mp4")
    boxed = objects.objects if objects else []
    source = previews.repackaged_copy(clip, progress) or clip.path
    written = isolation.stream(overlays.write_span, source, span_s, boxed, clip.size, path)
    for fraction in turns.COPIES.in_turn(written, span_s[1] - span_s[0], 1 / 30, progress):
        progress(fraction, "Writing the clip")
    return path
