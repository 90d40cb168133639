"""The project's own format: JSON Lines, described in docs/training.md."""

import io
import json
import math
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from grounding.core.errors import GroundingError
from grounding.data.rows import BadRow, Labels, Row, read_text
from grounding.text.words import words_of


def read_manifest(path: Path, folders: Sequence[Path], labelled: bool) -> Iterator[Row | BadRow]:
    for number, line in enumerate(io.StringIO(read_text(path), newline=None), 1):
        if not line.strip():
            continue
        origin = f"{path}, line {number}"
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError):
            fields = None
        if isinstance(fields, dict):
            yield row_from(fields, origin, folders, labelled)
        else:
            yield BadRow(origin, "This is not a JSON object on a single line.")


def row_from(fields: Mapping[str, Any], origin: str, folders: Sequence[Path], labelled: bool) -> Row | BadRow:
    given = {name: value for name, value in fields.items() if value is not None}
    try:
        sentence = _text(given.get("sentence"), "sentence")
        phrases = (
            tuple(_text(p, "phrases").strip() for p in _list(given["phrases"], "phrases"))
            if "phrases" in given
            else None
        )
        times_s = _numbers(given["times"], "times") if "times" in given else None
        for text in (sentence, *(phrases or ())):
            words_of(text)
        if times_s and min(times_s) < 0:
            raise GroundingError("`times` cannot be negative.")
        return Row(
            origin,
            _media_path(_text(given.get("media"), "media").strip(), folders),
            sentence.strip(),
            phrases or None,
            times_s or None,
            _extent(given, "segment", 2),
            str(given.get("subset", "all")),
            _labels(given, phrases, times_s) if labelled else None,
        )
    except GroundingError as error:
        return BadRow(origin, str(error))


def _media_path(name: str, folders: Sequence[Path]) -> Path:
    """In the first of the folders that has it."""
    if not name or re.search("[\0\ud800-\udc7f\udd00-\udfff]", name):  # no file system can spell these
        raise GroundingError("`media` must name a file.")
    # A list made on Windows or macOS spells the same name with other slashes or accents.
    spellings = [name, *(unicodedata.normalize(form, name.replace("\\", "/")) for form in ("NFC", "NFD"))]
    places = (folder / spelling for folder in folders for spelling in spellings)
    return next(filter(os.path.exists, places), folders[0] / spellings[1])


def _labels(given: Mapping[str, Any], phrases: tuple[str, ...] | None, times_s: tuple[float, ...] | None) -> Labels:
    tracks = None
    if "tracks" in given:
        tracks = tuple(
            tuple(None if box is None else _extent({"tracks": box}, "tracks", 4) for box in _list(track, "tracks"))
            for track in _list(given["tracks"], "tracks")
        )
        if not phrases or not times_s or [len(track) for track in tracks] != [len(times_s)] * len(phrases):
            raise GroundingError("`tracks` needs a list for each of `phrases`, with an entry for each of `times`.")
    if not isinstance(given.get("absent", False), bool):
        raise GroundingError("`absent` must be true or false.")
    boxes, moments = (
        tuple(_extent({name: each}, name, length) for each in _list(given.get(name, []), name)) or None
        for name, length in (("boxes", 4), ("moments", 2))
    )
    return Labels(
        _extent(given, "moment", 2), _extent(given, "box", 4), tracks, given.get("absent", False), boxes, moments
    )


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise GroundingError(f"`{name}` is missing." if value is None else f"`{name}` must be text.")
    return value


def _list(value: object, name: str) -> list[Any]:
    if not isinstance(value, list):
        raise GroundingError(f"`{name}` must be a list.")
    return value


def _numbers(value: object, name: str) -> tuple[float, ...]:
    numbers = _list(value, name)
    if not all(type(number) in (int, float) and abs(number) < 1e12 and math.isfinite(number) for number in numbers):
        raise GroundingError(f"`{name}` must be a list of numbers.")
    return tuple(map(float, numbers))


def _extent(given: Mapping[str, Any], name: str, length: int) -> Any:
    if name not in given:
        return None
    numbers = _numbers(given[name], name)
    if len(numbers) != length or any(low >= high for low, high in zip(numbers, numbers[length // 2 :], strict=False)):
        layout = "[start, end]" if length == 2 else "[x1, y1, x2, y2]"
        raise GroundingError(f"`{name}` must be {layout}, each end after its start, and it is {list(numbers)}.")
    return numbers
