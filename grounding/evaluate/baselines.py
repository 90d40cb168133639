"""What a model's figures are to be read against."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch

from grounding.answers.grounder import Grounder
from grounding.answers.regions import PhotoCase
from grounding.core.geometry import distinct_best, iou
from grounding.core.tasks import Task
from grounding.data.rows import Row
from grounding.evaluate.metrics import in_pixels, overlaps
from grounding.models.building import build, device_of
from grounding.models.ranking import ANSWERS, MATCH_IOU, SHARED_TIME
from grounding.proposals.moments import question_of
from grounding.results.answers import Moment, MomentResult, ObjectsResult, Region, RegionResult, Result
from grounding.teachers.moments import ruled_windows
from grounding.teachers.regions import lesson


def untrained(grounder: Grounder, task: Task) -> Grounder:
    """The same network with fresh weights: with frozen encoders, their zero-shot scorer."""
    trained = grounder.models[task]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        return grounder.using(build(replace(trained.config, glossary=(), stand_ins={})).to(device_of(trained)))


def taught(row: Row, result: Result, grounder: Grounder) -> Result:
    """The training-free rule's answer. For a photo it chooses from the same short list."""
    if isinstance(result, MomentResult):
        steps = grounder.source("moment").clip(row.media).steps(segment=row.segment)
        windows, scores = ruled_windows(steps, question_of(row.sentence, grounder.source("moment")).queries.thing)
        spans = steps.extents(windows[distinct_best(windows, scores, SHARED_TIME, ANSWERS, nested=True)]).tolist()
        moments = [Moment(start, end, 1) for start, end in spans]
        return replace(result, moments=moments, matches=moments[:1])
    assert isinstance(result, RegionResult)
    source, model = grounder.source("region"), grounder.models["region"]
    ranking = PhotoCase(model, source, result.media, result.sentence).ranking
    logits, fits = (part[0].cpu() for part in lesson(ranking.scores.fused.prior, ranking.encoded.proposals))
    regions = [Region(tuple(box), fit) for box, fit in zip(ranking.extents.tolist(), fits.tolist(), strict=True)]
    best, separate = (
        distinct_best(ranking.extents, by, *how)
        for by, how in ((logits, (0.5, ANSWERS)), (fits, (MATCH_IOU, len(fits))))
    )
    return replace(result, regions=[regions[n] for n in best], matches=[regions[n] for n in separate if fits[n] > 0.5])


def constants(answered: Sequence[tuple[Row, Result | None]]) -> Iterator[tuple[Row, Result | None]]:
    """Always found, and always the whole picture; or the one part of every clip that suits each subset best."""
    shares: dict[str, list[list[float]]] = defaultdict(list)
    for row, result in answered:
        if isinstance(result, MomentResult) and row.labels and row.labels.moment:
            shares[row.subset].append([min(1, edge / result.duration) for edge in row.labels.moment])
    windows = {subset: best_fixed_window(torch.tensor(own)) for subset, own in shares.items()}
    for row, result in answered:
        yield row, result and _constant(result, windows.get(row.subset, [0, 1]))


def best_fixed_window(moments: torch.Tensor) -> list[float]:
    """Of moments [n, 2] given as fractions of their clips: the window with the most hits, in twentieths."""
    windows = torch.combinations(torch.linspace(0, 1, 21))
    overlap = iou(windows, moments)
    return windows[((overlap > 0.5) + overlap / (2 * len(moments))).sum(1).argmax()].tolist()


def _constant(result: Result, window: Sequence[float]) -> Result:
    if isinstance(result, MomentResult):
        moments = [Moment(window[0] * result.duration, window[1] * result.duration, 1)]
        return replace(result, found=True, moments=moments, matches=moments)
    assert isinstance(result, RegionResult | ObjectsResult)
    whole = (0, 0, *result.size)
    if isinstance(result, RegionResult):
        return replace(result, found=True, regions=[Region(whole, 1)], matches=[Region(whole, 1)])
    objects = [replace(o, frames=[replace(f, box=whole, present=True) for f in o.frames]) for o in result.objects]
    return replace(result, objects=objects)


def ceiling(row: Row, result: Result) -> Result:
    """The answer of an oracle that may choose among the network's proposals."""
    labels = row.labels
    assert labels
    if isinstance(result, MomentResult) and labels.moment:
        start, end = _nearest(result.considered, labels.moment)
        return replace(result, moments=[Moment(start, end, 1)])
    if isinstance(result, MomentResult) and labels.moments:
        spans = (_nearest(result.considered, moment) for moment in labels.moments)
        return replace(result, matches=[Moment(start, end, 1) for start, end in spans])
    if isinstance(result, RegionResult) and labels.box:
        return replace(result, regions=[Region(tuple(_nearest(result.considered, labels.box)), 1)])
    if isinstance(result, RegionResult) and labels.boxes:
        return replace(result, matches=[Region(tuple(_nearest(result.considered, box)), 1) for box in labels.boxes])
    if isinstance(result, ObjectsResult) and labels.tracks and row.phrases and row.times_s:
        truth = {
            (phrase, time_s): in_pixels(box, row, result)
            for phrase, track in zip(row.phrases, labels.tracks, strict=True)
            for time_s, box in zip(row.times_s, track, strict=True)
            if box
        }
        objects = []
        for thing in result.objects:
            best = [
                _nearest([p.box for p in f.proposals or ()], truth.get((thing.phrase, f.time), f.box))
                for f in thing.frames
            ]
            objects.append(replace(thing, frames=[replace(f, box=b) for f, b in zip(thing.frames, best, strict=True)]))
        return replace(result, objects=objects)
    return result


def _nearest(extents: list[Any], truth: Any) -> Any:
    return max(zip(overlaps(extents, truth), extents, strict=True))[1]
