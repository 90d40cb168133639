"""Files to take away."""

import json
import secrets
from collections.abc import Sequence
from pathlib import Path

from grounding.core import turns
from grounding.core.extents import Extent
from grounding.core.files import CACHE, write_whole
from grounding.core.progress import silent
from grounding.core.tasks import FigureFormat, View
from grounding.features.clips import Clip
from grounding.media import isolation
from grounding.render import figures, overlays, pictures, wording
from grounding.results.answers import Answer, RegionResult
from grounding.results.sheets import Sheet
from grounding.ui import previews

PHOTO_SIDE = 6000


def selected(answer: Answer) -> tuple[Extent, bool]:
    """The explained proposal, and whether it is a mere guess or runner-up."""
    assert answer.explanation
    extent = answer.explanation.proposals[answer.explanation.proposal].extent
    return extent, extent not in [match.extent for match in answer.matches]


def new_file(answer: Answer, kind: str, suffix: str) -> Path:
    """In a secret folder, and named by its numbers: nothing that a visitor typed goes into a path."""
    extent, is_guess = selected(answer)
    name = f"{kind}{'-guess' * is_guess}_{wording.for_file_name(extent)}.{suffix}"
    return previews.folder_for(answer.media) / secrets.token_hex(16) / name


def write_json(sheet: Sheet) -> Path:
    others = {name: result.to_dict() for name in ("edited", "rival") if (result := getattr(sheet, name))}
    content = {**(sheet.objects.to_dict() if sheet.objects else {}), **sheet.answer.to_dict(), **others}
    write_whole(
        path := new_file(sheet.answer, "answer", "json"), json.dumps(content, ensure_ascii=False).encode(), CACHE
    )
    return path


def write_figure(sheet: Sheet, views: Sequence[View], file_format: FigureFormat) -> Path:
    path = new_file(sheet.answer, views[0] if len(views) == 1 else "all-views", file_format)
    write_whole(path, turns.COPIES.once(lambda: figures.of_sheet(sheet, views, file_format), 1), CACHE)
    return path


def write_photo(result: RegionResult) -> Path:
    """With the selected box; or with all that match, if it is the best."""
    pixels, (extent, is_guess) = turns.PHOTOS.once(lambda: pictures.photo(result, PHOTO_SIDE), 1), selected(result)
    label = " ".join(("guess: " * is_guess + result.sentence).split())
    matching: list[Extent] = [match.box for match in result.matches if extent == result.regions[0].box]
    for box in matching or [extent]:
        overlays.draw_box(pixels, box, result.size, label, is_guess)
    previews.save_jpeg(pixels, path := new_file(result, "photo", "jpg"))
    return path


def write_clip(clip: Clip, sheet: Sheet) -> Path:
    path, ((start_s, end_s), _) = (
        new_file(sheet.answer, "boxes" if sheet.objects else "clip", "mp4"),
        selected(sheet.answer),
    )
    source, boxed = previews.repackaged_copy(clip, silent) or clip.path, sheet.objects.objects if sheet.objects else []
    written = isolation.stream(
        overlays.write_span, source, (start_s, end_s), boxed, clip.size, path, not sheet.answer.found
    )
    for fraction in turns.COPIES.in_turn(written, end_s - start_s, 1 / 30):
        silent(fraction, "Writing the clip")
    return path
