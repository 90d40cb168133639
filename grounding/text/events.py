"""The parts of a sentence about something that happens in a clip."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from grounding.text.reading import ORDINALS, Role


@dataclass(frozen=True)
class EventReading:
    """How a sentence was taken. `core.cues` lists the values of the fields from `counted_from` on."""

    thing: str  # what happens
    landmark: str | None = None  # another event
    counted_from: str | None = None
    number: int | None = None
    relation: str | None = None
    plural: bool = False
    order: str | None = field(init=False)  # in words, such as "second to last"

    def __post_init__(self) -> None:
        counted = self.number and ORDINALS[self.number] + " to last" * (self.counted_from == "last")
        object.__setattr__(self, "order", counted or self.counted_from)


def assembled_event(tokens: Sequence[str], roles: Sequence[Role], cues: Mapping[str, Any]) -> EventReading:
    """An event runs from the first word of its role to the last, so one misread word inside it loses nothing."""

    marked = [(token, role) for token, role in zip(tokens, roles, strict=True) if token != ","]

    def span(*wanted: Role) -> range:
        at = [n for n, (_, role) in enumerate(marked) if role in wanted]
        return range(at[0], at[-1] + 1) if at else range(0)

    def words(part: range) -> str:
        return " ".join(marked[n][0] for n in part)

    thing, landmark = span(Role.THING), span(Role.LANDMARK)
    has_a_link = not {*thing} & {*landmark} and len(thing) + len(landmark) < len(marked)
    related = bool(thing and landmark and cues["relation"] and has_a_link)
    return EventReading(
        thing=words(thing if related else span(Role.THING, Role.LANDMARK) or span(*Role)),
        landmark=words(landmark) if related else None,
        counted_from=cues["counted_from"] or (cues["number"] and "first"),
        number=cues["number"],
        relation=cues["relation"] if related else None,
        plural=bool(cues["plural"]),
    )
