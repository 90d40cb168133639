"""The original annotation files of Charades-STA, ActivityNet Captions, RefCOCO/+/g and YouCook2."""

import json
import pickle
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from grounding.core.errors import GroundingError
from grounding.data.manifest import row_from
from grounding.data.rows import BadRow, Labels, Row, read_text

CHARADES_LINE = re.compile(r"(\S+)\s+(\d+\.?\d*)\s+(\d+\.?\d*)\s*##(.*)")
YOUCOOK_SUBSETS = {"train": "training", "val": "validation", "test": "testing"}

Locate = Callable[[str], Path]


def media_finder(folder: Path) -> Locate:
    """Finds a file by its id anywhere under the folder, with or without ActivityNet's `v_`."""
    sidecars = (".json", ".txt", ".part", ".vtt", ".srt", ".csv")
    files = {f.stem.removeprefix("v_"): f for f in sorted(folder.rglob("*.*")) if f.suffix not in sidecars}
    return lambda name: files.get(name.removeprefix("v_"), folder / name)


def _row(origin: str, media: Path, labels: Labels, **fields: Any) -> Row | BadRow:
    row = row_from({"media": media.name, **fields}, origin, [media.parent], labelled=False)
    return replace(row, labels=labels) if isinstance(row, Row) else row


def _moment(start: float, end: float) -> Labels:
    """A few published spans are reversed, and a few are empty: those keep their sentence and have no label."""
    return Labels(moment=(min(start, end), max(start, end)) if start != end else None, may_overrun=True)


def read_charades(path: Path, locate: Locate) -> Iterator[Row | BadRow]:
    for number, line in enumerate(read_text(path).splitlines(), 1):
        origin = f"{path}, line {number}"
        if match := CHARADES_LINE.fullmatch(line.strip()):
            name, start, end, sentence = match.groups()
            yield _row(origin, locate(name), _moment(float(start), float(end)), sentence=sentence)
        elif line.strip():
            yield BadRow(origin, "Expected `<id> <start> <end>##<sentence>`.")


def read_json_set(path: Path, locate: Locate, split: str) -> Iterator[Row | BadRow]:
    """ActivityNet Captions, or either file of YouCook2."""
    content = _json(path)
    is_youcook = isinstance(content, dict) and "database" in content
    videos = content["database"] if is_youcook else content
    if not isinstance(videos, dict):
        raise GroundingError(f"{path} is neither ActivityNet Captions nor YouCook2. A manifest must end in .jsonl.")
    for name, video in videos.items():
        origin, media = f"{path}, video {name}", locate(name)
        try:
            if not is_youcook:
                for (start, end), sentence in zip(video["timestamps"], video["sentences"], strict=True):
                    yield _row(origin, media, _moment(float(start), float(end)), sentence=sentence)
            elif "segments" in video:
                yield from _youcook_segments(origin, media, video, YOUCOOK_SUBSETS.get(split, split))
            elif video["subset"] == YOUCOOK_SUBSETS.get(split, split):
                for step in video["annotations"]:
                    yield _row(origin, media, Labels(), sentence=step["sentence"], segment=step["segment"])
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            yield BadRow(
                origin, f"This is not laid out as {'YouCook2' if is_youcook else 'ActivityNet'} is ({error!r})."
            )


def _youcook_segments(origin: str, media: Path, video: dict[str, Any], subset: str) -> Iterator[Row | BadRow]:
    """YouCook2-BB. A segment for training has a sentence, and one for scoring has objects."""
    for segment in video["segments"].values():
        if not (objects := segment.get("objects")):
            if ("sentence" in segment or objects is None) and video.get("subset", subset) == subset:
                yield _row(origin, media, Labels(), sentence=segment["sentence"], segment=segment["segment"])
            continue
        frames = min(len(thing["boxes"]) for thing in objects)
        tracks = tuple(
            tuple(
                None if int(b["outside"]) or int(b["occluded"]) else (b["xtl"], b["ytl"], b["xbr"], b["ybr"])
                for b in thing["boxes"][:frames]
            )
            for thing in objects
        )
        phrases = [thing["label"] for thing in objects]
        yield _row(
            origin,
            media,
            Labels(tracks=tracks, picture_size=(video["rwidth"], video["rheight"])),
            sentence=", ".join(phrases),
            phrases=phrases,
            segment=segment["segment"],
            times=[segment["segment"][0] + second + 0.5 for second in range(frames)],
        )


class _PlainDataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")


def read_refcoco(path: Path, locate: Locate, split: str) -> Iterator[Row | BadRow]:
    """`refs(unc).p` and its kin, with `instances.json` beside it."""
    instances = _json(path.with_name("instances.json"))
    try:
        with path.open("rb") as file:
            references = _PlainDataUnpickler(file, encoding="latin1").load()
        file_names = {image["id"]: image["file_name"] for image in instances["images"]}  # a ref's own name is wrong
        boxes_xywh = {annotation["id"]: annotation["bbox"] for annotation in instances["annotations"]}
        for number, reference in enumerate(references, 1):
            if reference["split"] == split:
                x, y, width, height = boxes_xywh[reference["ann_id"]]
                media, labels = (
                    locate(Path(file_names[reference["image_id"]]).stem),
                    Labels(box=(x, y, x + width, y + height)),
                )
                for sentence in reference["sentences"]:
                    yield _row(f"{path}, reference {number}", media, labels, sentence=sentence["sent"], subset=split)
    except (pickle.UnpicklingError, EOFError, KeyError, TypeError, ValueError, IndexError) as error:
        raise GroundingError(f"{path} is not a RefCOCO file that matches its instances.json ({error!r}).") from None


def _json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise GroundingError(f"{path} is not valid JSON: {error}. A manifest must end in .jsonl.") from None
