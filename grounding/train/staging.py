"""Untrimmed clips staged from trimmed ones, so that when the sentence applies is known without a timestamp.

Every place in the clip is as likely as its mirror image, so nothing here favours early or late moments.
"""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from random import Random
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.features.steps import Steps
from grounding.proposals.windows import novelty

CUT_CHANGE = (0.12, 0.35)  # range of `Steps.change` across a hard cut
SHOT_NOVELTY = 0.12  # between neighbouring steps, above which there is a cut
ACTION_STRENGTH = (0.35, 3.5)  # range, in spreads of the sentence's similarity over the scene


class Staged(NamedTuple):
    steps: Steps
    spans: list[tuple[int, int]]  # of each part, in steps


def some_of(steps: Steps, most: int, random: Random) -> Steps:
    first = random.randint(0, max(0, len(steps) - most))
    return steps.cut(first, first + most)


def looped(steps: Steps, length: int) -> Steps:
    """Played forwards and backwards in turn, so that the loop has no seam."""
    place = torch.arange(length) % (2 * len(steps))
    order = torch.minimum(place, 2 * len(steps) - 1 - place)
    return _in_seconds(steps.vectors[order], steps.change[order])


def backwards(steps: Steps) -> Steps:
    return Steps(steps.vectors.flip(0), steps.change.flip(0).roll(1), steps.edges_s[-1] - steps.edges_s.flip(0))


def joined(clips: Sequence[Steps], shared: float, random: Random) -> Staged:
    """The clips end to end, as in an edited video. Blended by `shared` towards their mean, they share a topic."""
    vectors = torch.cat([clip.vectors for clip in clips])
    changes = [F.pad(clip.change[1:], (1, 0), value=random.uniform(*CUT_CHANGE) * (1 - shared)) for clip in clips]
    steps = _in_seconds(F.normalize(torch.lerp(vectors, vectors.mean(0), shared), dim=-1), torch.cat(changes))
    return Staged(steps, list(pairwise([0, *accumulate(map(len, clips))])))


def mixed(steps: Steps, other: Tensor, share: float) -> Steps:
    """As if the picture also showed something else, whose vectors are [n or 1, D]."""
    return _in_seconds(F.normalize(torch.lerp(steps.vectors, other, share), dim=-1), steps.change)


def action_spans(length: int, count: int, random: Random) -> list[tuple[int, int]]:
    """Separate spans. In a scene of half a minute, an action lasts about eight seconds."""
    spans = []
    for start, end in pairwise(length * n // count for n in range(count + 1)):
        room = end - start - 2 * (count > 1)
        width = min(room, min(0.33 * room, 2 * room**0.42) * random.lognormvariate(0, 0.35))
        first = min(max(0, random.uniform(-0.25 * width, room - 0.75 * width)), room - width)
        spans.append((at := start + (count > 1) + min(room - 1, round(first)), min(end, at + max(1, round(width)))))
    return spans


def one_scene(
    setting: Steps,
    others: Sequence[Steps],
    length: int,
    actions: Sequence[tuple[tuple[int, int], Steps, Tensor]],
    random: Random,
) -> Steps:
    """A scene with no cut, in which each action shows only faintly. An action is its span, its clip and its sentence.

    The scene drifts and flickers as the shots of `others` do. During an action it leans towards that action's clip.
    """
    edges = {edge for span, *_ in actions for edge in span if random.random() < 0.4}  # the view often changes there
    edges |= {random.randrange(length) for _ in range(round(length / random.uniform(5, 14)))}
    shots = [looped(_a_shot(random.choice(others), random), b - a) for a, b in pairwise(sorted({0, length, *edges}))]
    flicker = torch.cat([shot.vectors - shot.vectors.mean(0) for shot in shots])
    views = torch.cat([shot.vectors.mean(0).expand_as(shot.vectors) for shot in shots])
    usual = torch.stack([other.vectors.mean(0) for other in others]).mean(0)
    backdrop = F.normalize(torch.lerp(usual, setting.vectors.mean(0), random.uniform(0.3, 1)), dim=0)
    scene = (
        backdrop + random.uniform(0.6, 1.7) * flicker + random.uniform(0.05, 0.75) * _smoothed(views - views.mean(0))
    )
    for (first, end), clip, sentence in actions:
        lean, during = clip.vectors.mean(0) - usual, torch.zeros(length, 1)
        during[first:end] = 1
        spread = (scene @ sentence).std(correction=0) + 1e-3
        strength = math.exp(random.uniform(*map(math.log, ACTION_STRENGTH))) * spread
        scene = scene + (strength / (lean @ sentence).clamp(min=0.02)).clamp(max=0.6) * _smoothed(during) * lean
    change = torch.cat([shot.change for shot in shots]).clamp(max=CUT_CHANGE[0]) * random.uniform(0.2, 1)
    return _in_seconds(F.normalize(scene, dim=-1), change)


def _a_shot(steps: Steps, random: Random) -> Steps:
    cuts = (novelty(steps) > SHOT_NOVELTY).nonzero()[:, 0]
    shots = list(pairwise([0, *cuts.tolist(), len(steps)]))
    return steps.cut(*random.choices(shots, [(end - first) ** 2 for first, end in shots])[0])


def _smoothed(values: Tensor) -> Tensor:
    padded = torch.cat([values[:1], values, values[-1:]])
    return (padded[:-2] + 4 * values + padded[2:]) / 6


def _in_seconds(vectors: Tensor, change: Tensor) -> Steps:
    return Steps(vectors, change, torch.arange(len(vectors) + 1, dtype=torch.float64))
