"""What a caller passes, as the plain values that the rest of the code expects. Anything else is refused by name."""

import os
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from pathlib import Path
from typing import Any, get_args

from grounding.core.errors import GroundingError
from grounding.core.tasks import Attribution
from grounding.explain.options import Explain
from grounding.text.language import check_english
from grounding.text.words import words_of

FOREVER_S = 1e18


def as_path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise GroundingError(f"The media must be a file's path, not {type(value).__name__}.")
    return Path(value)


def as_sentence(value: Any) -> str:
    check_english(sentence := as_text(value))
    return sentence


def as_text(value: Any, name: str = "The sentence") -> str:
    if not isinstance(value, str):
        raise GroundingError(f"{name} must be text, not {type(value).__name__}.")
    words_of(value)
    return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")  # half an emoji cannot be written out


def as_phrases(value: Any) -> list[str]:
    listed = [] if value is None else [value] if isinstance(value, str) else _items(value, "phrases")
    return [as_text(phrase, "Each phrase") for phrase in listed]


def as_seconds(value: Any, name: str) -> list[float]:
    listed = [] if value is None else _items(value, name)
    if not all(isinstance(number, Real) and not isinstance(number, bool) and number == number for number in listed):
        raise GroundingError(f"`{name}` must be a list of numbers, in seconds.")
    return [float(max(-FOREVER_S, min(number, FOREVER_S))) for number in listed]


def as_segment(value: Any) -> tuple[float, float] | None:
    if not (seconds := as_seconds(value, "segment")):
        return None
    if len(seconds) != 2:
        raise GroundingError("`segment` must be [start, end], in seconds.")
    return seconds[0], seconds[1]


def as_options(wanted: Explain | bool) -> Explain | None:
    if not isinstance(wanted, Explain):
        return Explain() if wanted else None
    if not isinstance(wanted.method, str) or wanted.method not in get_args(Attribution):
        raise GroundingError(f"The method must be one of {', '.join(get_args(Attribution))}.")
    size = None if wanted.set_size is None else as_integer(wanted.set_size, "set_size")
    if size is not None and size < 1:
        raise GroundingError("The critical set needs at least one proposal.")
    return Explain(size, wanted.method, as_integer(wanted.seed, "seed"), as_integers(wanted.damage, "damage"))


def as_integer(value: Any, name: str) -> int:
    if not isinstance(value := _plain(value), Integral):
        raise GroundingError(f"`{name}` must be a whole number.")
    return int(value)


def as_integers(value: Any, name: str) -> list[int]:
    return [as_integer(number, name) for number in _items(value, name)]


def _items(value: Any, name: str) -> list[Any]:
    if not isinstance(value := _plain(value), Iterable) or isinstance(value, str | bytes | Mapping):
        raise GroundingError(f"`{name}` must be a list.")
    return [_plain(item) for item in value]


def _plain(value: Any) -> Any:
    """NumPy's, torch's and pandas' arrays and numbers as Python's."""
    return value.tolist() if hasattr(value, "tolist") else value
