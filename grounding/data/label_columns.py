"""The labels in one row of a table, as a manifest would give them."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from grounding.core.errors import GroundingError

CORNERS = (("x1", "y1", "x2", "y2"), ("xmin", "ymin", "xmax", "ymax"), ("left", "top", "right", "bottom"))
CORNER_AND_SIZE = (("x", "y", "w", "h"), ("x", "y", "width", "height"), ("left", "top", "width", "height"))
TIMES = tuple((f"start{ending}", f"end{ending}") for ending in ("", "time", "s", "sec", "seconds"))
YES, NO = ("true", "yes", "y", "1", "x"), ("false", "no", "n", "0", "")


def labels_in(cells: Mapping[str, str]) -> dict[str, Any]:
    """`cells` are by their headings, in lower case and without punctuation."""
    if (absent := cells.get("absent", "").casefold()) not in YES + NO:
        raise GroundingError("`absent` must be yes, no or empty.")
    times = _first_filled(cells, TIMES)
    return {
        "box": _box(cells),
        "moment": times and [_seconds(cell) for cell in times],
        "absent": absent in YES,
        "subset": cells.get("subset") or None,
    }


def _box(cells: Mapping[str, str]) -> list[float] | None:
    if corners := _first_filled(cells, CORNERS):
        box = [_number(cell) for cell in corners]
    elif sized := _first_filled(cells, CORNER_AND_SIZE):
        x, y, width, height = map(_number, sized)
        box = [x, y, x + width, y + height]
    elif cells.get("box"):
        box = [_number(part) for part in re.split(r"\s*;\s*|,?\s+|,", cells["box"].strip("[]() "))]
    elif cells.get("bbox"):
        raise GroundingError(
            "A `bbox` may hold two corners, or a corner and a size. Call it `box` if it is x1, y1, x2, y2; "
            "or split it into the columns x, y, width and height."
        )
    else:
        return None
    if max(box) <= 1:
        raise GroundingError("The box is in fractions of the picture. Give it in pixels.")
    return box


def _first_filled(cells: Mapping[str, str], choices: Sequence[Sequence[str]]) -> list[str] | None:
    present = ([cells[name] for name in names] for names in choices if all(name in cells for name in names))
    return next(filter(any, present), None)


def _seconds(cell: str) -> float:
    """Such as 75.5, 75,5 s, 1:15.5 or 0:01:15."""
    return reduce(lambda total, part: 60 * total + part, map(_number, cell.removesuffix("s").strip().split(":")))


def _number(cell: str) -> float:
    """Of a point and a comma, the last is the decimal mark."""
    written = "".join(unicodedata.normalize("NFKC", cell).split())
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", written):
        raise GroundingError(f"The comma in {cell!r} may mark thousands or decimals. Use a point, or no mark.")
    plain = re.sub(r"[.,](?=\d{3}[.,])", "", written).replace(",", ".")
    if not re.fullmatch(r"-?\d+(\.\d+)?([eE][-+]?\d+)?", plain):
        raise GroundingError(
            f"A label has {cell!r} where a number should be." if cell else "A label is half filled in."
        )
    return float(plain)
