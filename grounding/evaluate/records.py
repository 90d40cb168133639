"""What a report says of one row."""

from dataclasses import asdict
from statistics import mean
from typing import Any

from grounding.core.extents import Extent, overlap
from grounding.evaluate.metrics import BOX_THRESHOLD, Outcome
from grounding.evaluate.own_file import METRIC
from grounding.evaluate.scoring import MODEL, Record
from grounding.results.answers import MomentResult, ObjectsResult, RegionResult, Result
from grounding.text.events import EventReading
from grounding.text.reading import Reading
from grounding.text.words import words_of

HEADLINES = ("R1@0.5", "accuracy", "F1", "box_accuracy", "says_absent", METRIC)  # the first that a row has counts
LONG_FROM = 8  # words


def quality(found: list[Outcome]) -> float:
    """From 0, wrong, to 1."""
    own = (values for name in HEADLINES if (values := [each.value for each in found if each.metric == name]))
    return float(mean(next(own, [0])))


def first_answer(result: Result | None) -> Extent | None:
    if isinstance(result, MomentResult):
        return result.moments[0].start, result.moments[0].end
    if isinstance(result, ObjectsResult):
        return result.objects[0].frames[0].box if result.objects else None
    return result.regions[0].box if isinstance(result, RegionResult) else None


def truths(record: Record) -> list[Extent]:
    if not (labels := record.row.labels):
        return []
    return [*filter(None, (labels.moment, labels.box)), *(labels.moments or ()), *(labels.boxes or ())]


def nearness(record: Record) -> float | None:
    """The first answer's IoU with the nearest label."""
    answer = first_answer(record.results[MODEL])
    return max((overlap(answer, truth) if answer else 0 for truth in truths(record)), default=None)


def was_right(record: Record) -> bool:
    """What `certainty` is the chance of."""
    return (nearness(record) or 0) > BOX_THRESHOLD


def disagreement(record: Record) -> float:
    """How far the least alike rival's answer is from the model's, and how much better or worse it is: 0 to 2."""
    answers, own = {name: first_answer(result) for name, result in record.results.items()}, record.outcomes[MODEL]
    return max(
        1
        - (overlap(answer, first) if answer and (first := answers[MODEL]) else answer == answers[MODEL])
        + abs(quality(record.outcomes[name]) - quality(own))
        for name, answer in answers.items()
    )


def kinds(record: Record) -> list[str]:
    """Of the sentence, as the model read it. One sentence can be of several."""
    reading, holds = getattr(record.results[MODEL], "reading", None), dict[str, Any]()
    if isinstance(reading, Reading):
        place = reading.horizontal or reading.vertical or reading.depth
        holds = {"place": place and not reading.number, "counted": reading.number, "size": reading.size}
        holds |= {"landmark": reading.relation, "colour": reading.colours, "negation": reading.negation}
    if isinstance(reading, EventReading):
        holds = {"which time": reading.order, "before or after": reading.relation}
    named = [name for name, value in (holds | {"plural": reading and reading.plural}).items() if value]
    return [*(named or ["plain"] * bool(reading)), *["long"] * (len(words_of(record.row.sentence)) >= LONG_FROM)]


def as_dict(record: Record) -> dict[str, Any]:
    def of(name: str) -> dict[str, Any]:
        result = record.results[name]
        return {"quality": quality(record.outcomes[name]), "answer": result and result.to_dict()}

    row = record.row
    labels = {name: value for name, value in (asdict(row.labels) if row.labels else {}).items() if value}
    asked = {"origin": row.origin, "media": str(row.media), "sentence": row.sentence, "subset": row.subset}
    judged = {"kinds": kinds(record), "labels": labels, "iou": nearness(record), "error": record.failure}
    return {**asked, **judged, **of(MODEL), "compared": {name: of(name) for name in record.results if name != MODEL}}
