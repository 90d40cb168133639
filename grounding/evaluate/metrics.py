"""From answers and labels to the papers' metrics."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from grounding.core.extents import Box, overlap
from grounding.data.rows import Row
from grounding.results.answers import MomentResult, ObjectsResult, RegionResult, Result

MOMENT_THRESHOLDS = (0.3, 0.5, 0.7)
BOX_THRESHOLD = 0.5
SURE = 0.8
RESAMPLES = 1000


@dataclass(frozen=True)
class Outcome:
    metric: str
    value: float
    group: str = ""  # a metric is the mean over groups of each group's mean; macro accuracy groups by phrase


@dataclass(frozen=True)
class Figure:
    """A percentage with its 95% interval."""

    value: float
    low: float
    high: float


def overlaps(answers: Sequence[Sequence[float]], truth: Sequence[float]) -> list[float]:
    return [overlap(answer, truth) for answer in answers] or [0.0]


def f1(answers: Sequence[Sequence[float]], truths: Sequence[Sequence[float]]) -> float:
    """Each truth can be claimed once, by the answers in their order."""
    unclaimed = list(truths)
    for answer in answers:
        if max(hits := overlaps(unclaimed, answer)) > BOX_THRESHOLD:
            del unclaimed[hits.index(max(hits))]
    return 2 * (len(truths) - len(unclaimed)) / (len(answers) + len(truths))


def outcomes(row: Row, result: Result | None) -> Iterator[Outcome]:
    """A row that failed, and so has no result, misses everything."""
    labels = row.labels
    assert labels
    found = result.found if isinstance(result, MomentResult | RegionResult) else None
    if labels.absent:
        yield Outcome("says_absent", found is False)
    elif labels.moment:
        spans, (start, end) = [], labels.moment
        if isinstance(result, MomentResult):
            spans = [(moment.start, moment.end) for moment in result.moments]
            end = min(end, result.duration) if labels.may_overrun else end
        hits = overlaps(spans, (start, end))
        yield from (Outcome(f"R{n}@{at}", max(hits[:n]) > at) for n in (1, 5) for at in MOMENT_THRESHOLDS)
        yield from (Outcome("mIoU", hits[0]), Outcome("says_found", found is True))
        yield from _sureness(result, hits[0])
    elif labels.moments:
        matches = result.matches if isinstance(result, MomentResult) else []
        yield Outcome("F1", f1([(match.start, match.end) for match in matches], labels.moments))
    elif labels.box:
        hits = overlaps(
            [region.box for region in result.regions] if isinstance(result, RegionResult) else [], labels.box
        )
        yield from (Outcome("accuracy", hits[0] > BOX_THRESHOLD), Outcome("top5", max(hits[:5]) > BOX_THRESHOLD))
        yield Outcome("says_found", found is True)
        yield from _sureness(result, hits[0])
    elif labels.boxes:
        yield Outcome(
            "F1", f1([m.box for m in result.matches] if isinstance(result, RegionResult) else [], labels.boxes)
        )
    elif labels.tracks:
        yield from _track_outcomes(row, result if isinstance(result, ObjectsResult) else None)


def is_right(found: Iterable[Outcome]) -> bool:
    return any(outcome.value for outcome in found if outcome.metric in ("accuracy", "R1@0.5"))


def _sureness(result: Result | None, first: float) -> Iterator[Outcome]:
    yield Outcome("sure", sure := isinstance(result, MomentResult | RegionResult) and result.certainty >= SURE)
    yield from [Outcome("right_when_sure", first > BOX_THRESHOLD)] * sure


def _track_outcomes(row: Row, result: ObjectsResult | None) -> Iterator[Outcome]:
    """Box accuracy counts every labelled box. Query accuracy counts a phrase in a frame once, however many it has."""
    assert row.labels and row.labels.tracks and row.phrases and row.times_s
    answered = {thing.phrase: thing.frames for thing in result.objects} if result else {}
    queries: dict[tuple[str, float], bool] = defaultdict(bool)
    for phrase, track in zip(row.phrases, row.labels.tracks, strict=True):
        for time_s, box in zip(row.times_s, track, strict=True):
            frame = min(answered.get(phrase, []), key=lambda f: abs(f.time - time_s), default=None)
            if box is None:
                yield Outcome("says_absent", frame is not None and not frame.present)
                continue
            hit = (overlaps([frame.box], in_pixels(box, row, result))[0] if frame and result else 0) > BOX_THRESHOLD
            queries[phrase, time_s] |= hit
            yield from (Outcome("box_accuracy", hit), Outcome("macro_box_accuracy", hit, phrase))
            yield Outcome("says_found", frame is not None and frame.present)
    for (phrase, _), hit in queries.items():
        yield from (Outcome("query_accuracy", hit), Outcome("macro_query_accuracy", hit, phrase))


def in_pixels(box: Box, row: Row, result: ObjectsResult) -> list[float]:
    drawn_on = (row.labels and row.labels.picture_size) or result.size
    return [edge * actual / drawn for edge, actual, drawn in zip(box, result.size * 2, drawn_on * 2, strict=True)]


class Tally:
    """Outcomes by subset and metric, each with its media file."""

    def __init__(self) -> None:
        self.entries: dict[tuple[str, str], list[tuple[Path, Outcome]]] = defaultdict(list)

    def add(self, row: Row, found: Iterable[Outcome], subset: str | None = None) -> None:
        for outcome in found:
            self.entries[subset or row.subset, outcome.metric].append((row.media, outcome))

    @staticmethod
    def pooled(tallies: Iterable["Tally"]) -> "Tally":
        together = Tally()
        for key, entries in (item for tally in tallies for item in tally.entries.items()):
            together.entries[key] += entries
        return together

    def figure(self, key: tuple[str, str], minus: "Tally | None" = None) -> Figure:
        """With `minus`, the paired difference: both tallies are resampled by the same draws."""
        estimates = _resampled(self.entries[key]) - (_resampled(minus.entries[key]) if minus else 0)
        low, high = np.percentile(estimates[1:], [2.5, 97.5])
        return Figure(*(round(100 * float(number), 1) + 0.0 for number in (estimates[0], low, high)))


def _resampled(entries: list[tuple[Path, Outcome]]) -> np.ndarray:
    """The metric itself, then its value in each bootstrap draw. Files are drawn, as their rows are not independent."""
    _, files = np.unique([str(media) for media, _ in entries], return_inverse=True)
    _, groups = np.unique([outcome.group for _, outcome in entries], return_inverse=True)
    sums, counts = np.zeros((2, files.max() + 1, groups.max() + 1))
    np.add.at(sums, (files, groups), [outcome.value for _, outcome in entries])
    np.add.at(counts, (files, groups), 1)
    draws = np.random.default_rng(0).multinomial(len(sums), np.full(len(sums), 1 / len(sums)), RESAMPLES)
    weights = np.vstack([np.ones(len(sums)), draws])
    seen = weights @ counts
    return (weights @ sums / np.maximum(seen, 1)).sum(1) / (seen > 0).sum(1)
