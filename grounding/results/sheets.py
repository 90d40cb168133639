from dataclasses import dataclass

from grounding.results.answers import Answer, ObjectsResult


@dataclass(frozen=True)
class Sheet:
    """All that the figures of one question are drawn from."""

    answer: Answer
    model: str = ""
    objects: ObjectsResult | None = None
    edited: Answer | None = None  # with something hidden, cut or left out
    rival: Answer | None = None  # another model's, or to another sentence
    rival_model: str = ""
