"""Order, size, negation and landmarks, resolved by messages along the edges of IGN's graph.

Every pair of boxes has an edge, whose weights say how its sender lies to its receiver. Three kinds of message are sent:
"I am the same thing as you, and a better box of it", "I am one of these, and ahead of you", and "I am the landmark".
What the last two are worth depends on the sentence, whose cues each box brings from the interaction module.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from grounding.core.geometry import centre_size, intersection, iou, log_area, size
from grounding.core.trees import columns
from grounding.models.ccl.layers import MASKED

PLACES_COUNTED = 7  # first to sixth, and beyond


class Directions(NamedTuple):
    """One tensor for each of the orders that boxes can be put in."""

    left: Tensor
    right: Tensor
    top: Tensor
    bottom: Tensor
    front: Tensor
    back: Tensor
    largest: Tensor
    smallest: Tensor
    tallest: Tensor
    shortest: Tensor


class Offsets(NamedTuple):
    """The weights of the edge j -> i, each [B, i, j]. The first five say, from -1 to 1, whether j is ... than i."""

    further_right: Tensor
    lower: Tensor
    nearer: Tensor  # to the camera, by its lower edge
    larger: Tensor
    taller: Tensor
    distance: Tensor  # between centres, as a fraction of the picture
    gap: Tensor  # between edges
    overlap: Tensor  # IoU
    sender_inside: Tensor  # the share of j that lies in i
    receiver_inside: Tensor

    @staticmethod
    def of(boxes_xyxy: Tensor) -> "Offsets":
        """[T, 4] to [T, T] each."""
        centres, sides = centre_size(boxes_xyxy).chunk(2, dim=-1)
        apart, reach = centres[None] - centres[:, None], (sides[None] + sides[:, None]) / 2 + 1e-6
        right, lower = (5 * apart / reach).tanh().unbind(-1)
        area = log_area(boxes_xyxy)
        measures = (25 * boxes_xyxy[:, 3] + 2.5 * area, 4 * area, 8 * sides[:, 1].clamp(min=1e-3).log())
        nearer, larger, taller = ((measure[None] - measure[:, None]).tanh() for measure in measures)
        inside = intersection(boxes_xyxy, boxes_xyxy) / size(boxes_xyxy).clamp(min=1e-9)
        gap, overlap = (apart.abs() - reach).clamp(min=0).norm(dim=-1), iou(boxes_xyxy, boxes_xyxy)
        return Offsets(right, lower, nearer, larger, taller, apart.norm(dim=-1), gap, overlap, inside, inside.T)

    def same_thing(self) -> Tensor:
        nested = torch.maximum(self.sender_inside, self.receiver_inside)
        return (25 * torch.maximum(self.overlap - 0.35, nested - 0.8)).sigmoid()

    def same_box(self) -> Tensor:
        return (25 * (self.overlap - 0.6)).sigmoid()

    def ahead(self) -> Directions:
        """Whether j comes before i in each order, from 0 to 1."""
        signs = (-self.further_right, -self.lower, self.nearer, self.larger, self.taller)
        return Directions(*((1 + way * sign) / 2 for sign in signs for way in (1, -1)))


def best_around(values: Tensor, linked: Tensor) -> Tensor:
    """The largest of a box's own value and its senders': [B, T] and [B, T, T] to [B, T]."""
    return torch.maximum(values, torch.where(linked, values[:, None], MASKED).amax(-1))


def outranked(strength: Tensor, offsets: Offsets, linked: Tensor) -> Tensor:
    """First message: whether a stronger box covers the same thing. [B, T] to [B, T], from 0 to 1."""
    return (linked * offsets.same_thing() * (10 * (strength[:, None] - strength[:, :, None])).sigmoid()).amax(-1)


def counts_ahead(instance: Tensor, offsets: Offsets, linked: Tensor) -> Directions:
    """Second message: how many other instances come before each box in each order. [B, T] to [B, T] each."""
    others = linked * (1 - offsets.same_thing()) * instance[:, None]
    return Directions(*((ahead * others).sum(-1) for ahead in offsets.ahead()))


def places(counts: Tensor) -> Tensor:
    """Each count of those ahead, spread over its two nearest places: [..., k] to [..., k x PLACES_COUNTED]."""
    place = counts.clamp(max=PLACES_COUNTED - 1)[..., None]
    return F.relu(1 - (place - torch.arange(PLACES_COUNTED, device=place.device)).abs()).flatten(-2)


def from_landmark(fit: Tensor, lead: Tensor, linked: Tensor) -> Tensor:
    """Third message: how well each box lies to a likely landmark. [B, T, T] and [B, T], at most 0, to [B, T]."""
    return torch.where(linked, fit + lead[:, None], -20).amax(-1)


class Nodes(NamedTuple):
    """What the interaction module makes of each box: [B, T, k] each."""

    thing: Tensor  # how strongly it is the thing asked for
    landmark: Tensor
    features: Tensor
    cues: Tensor  # the sentence's


class RelationReasoner(nn.Module):
    """Built switched off: its last layers start at zero, and so does its output."""

    GAIN = 4.0  # its logits span ten or more
    EDGE_WIDTH = len(Offsets._fields) + 2

    def __init__(self, cue_width: int, feature_width: int, hidden: int) -> None:
        super().__init__()
        self.summary_width = len(Directions._fields) * PLACES_COUNTED + 6 + feature_width
        self.is_instance = mlp(4 + feature_width + cue_width, hidden, 1)
        self.landmark_weights = mlp(cue_width, hidden, 2 * self.EDGE_WIDTH)
        self.summary_weights = mlp(cue_width, 2 * hidden, self.summary_width)
        self.scorer = mlp(self.summary_width + 1 + cue_width, 2 * hidden, 1)

    def forward(self, nodes: Nodes, offsets: Offsets, linked: Tensor) -> Tensor:
        """[B, T]."""
        instance, signs = self._instances(nodes, offsets, linked)
        counts = counts_ahead(instance, offsets, linked)
        nth = places(torch.stack(counts, dim=-1))
        off_middle = (counts.left - counts.right).abs().clamp(max=3) / 2
        own = torch.stack([(instance + 0.05).log() / 2, off_middle], dim=-1)
        summary, related = columns((nth, own, signs, nodes.features)), self._related(nodes, offsets, linked)
        direct = (self.summary_weights(nodes.cues) * summary).sum(-1)
        return (
            direct + related + self.GAIN * self.scorer(columns((summary, related[..., None] / 4, nodes.cues)))[..., 0]
        )

    def _instances(self, nodes: Nodes, offsets: Offsets, linked: Tensor) -> tuple[Tensor, Tensor]:
        """The chance that each box is an instance of its own, [B, T], and the signs that went into it."""
        thing = nodes.thing[..., 0]
        lead, covered = thing - best_around(thing, linked), outranked(thing, offsets, linked)
        likely = 3 * (lead + 1.5)
        held = (linked * (25 * (offsets.sender_inside - 0.8)).sigmoid() * likely.sigmoid()[:, None]).sum(-1)
        signs = torch.stack([lead / 2, likely.sigmoid(), covered, held.clamp(max=3) / 2], dim=-1)
        learned = self.is_instance(columns((signs, nodes.features, nodes.cues)))[..., 0]
        return (likely + learned).sigmoid() * (1 - covered), signs

    def _related(self, nodes: Nodes, offsets: Offsets, linked: Tensor) -> Tensor:
        """What the sentence wants of the edge from a landmark, less what it rules out: [B, T]."""
        landmark = nodes.landmark[..., 0]
        best = best_around(landmark, linked)
        edges = torch.stack([*offsets, offsets.same_box(), torch.ones_like(offsets.gap)], dim=-1)
        weights = self.GAIN * self.landmark_weights(nodes.cues).unflatten(-1, (self.EDGE_WIDTH, 2))
        wanted, unwanted = (from_landmark(fit, 3 * (landmark - best), linked) for fit in (edges @ weights).unbind(-1))
        return (wanted - unwanted) * (2 * (best + 3)).sigmoid()  # a landmark that is not in view says nothing


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """Two layers, whose output starts at zero."""
    last = nn.Linear(hidden, outputs)
    nn.init.zeros_(last.weight)
    nn.init.zeros_(last.bias)
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), last)
