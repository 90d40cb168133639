"""Frame-MIL's answer: a box for each phrase in each sampled frame."""

import copy
import math
from collections.abc import Callable, Sequence
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core import limits
from grounding.core.errors import GroundingError
from grounding.core.extents import Span, spread_times
from grounding.features.boxes import Boxes
from grounding.features.sources import ClipFeatures, Source
from grounding.models.frame_mil.losses import contextual_weights
from grounding.models.priors.linking import bridged
from grounding.models.priors.objects import Bag, ObjectModel, ObjectScores
from grounding.proposals import bags
from grounding.results.answers import PRESENT_FROM, GroundedObject, ObjectFrame, Region
from grounding.text.phrases import things_in

Choice = Callable[[Boxes, Tensor], Tensor]

FEWEST_FRAMES, MOST_FRAMES, CONTEXT_FRAMES = 4, 24, 4
EVERY_SECOND_UP_TO, SPARSE_S = 7, 2.5  # beyond that, two seconds in five: the flow carries the boxes between them


def sampled_times(segment: Span) -> list[float]:
    """Middles of the clip's seconds, so that overlapping moments share their encoded frames."""
    start_s, end_s = segment
    middles = [second + 0.5 for second in range(int(start_s), int(end_s) + 1) if start_s <= second + 0.5 < end_s]
    if len(middles) < FEWEST_FRAMES:
        return spread_times(segment, FEWEST_FRAMES)
    stride = max(SPARSE_S if len(middles) > EVERY_SECOND_UP_TO else 1, math.ceil((len(middles) + 1) / MOST_FRAMES))
    sparse = [middle for middle in middles if int(middle) % stride < 1]
    return sparse if len(sparse) >= FEWEST_FRAMES else middles[::2]


def context_times(segment: Span, duration_s: float) -> list[float]:
    """A few middles of seconds, spread over the rest of the clip."""
    rest = [n + 0.5 for n in range(int(duration_s)) if not segment[0] - 1 < n + 0.5 < segment[1] + 1]
    return sorted({rest[int(place)] for place in spread_times((0, len(rest)), CONTEXT_FRAMES) if rest})


class Followed:
    """One phrase through the frames so far. `choose` votes among a frame's boxes, if the phrase picks one out."""

    def __init__(
        self, model: ObjectModel, text: str, sentence: str, source: Source, choose: Choice | None = None
    ) -> None:
        self.model, self.text, self.choose = model, text, choose
        self.phrase, self.source = bags.encode_phrase(text, sentence, source), source
        self.seen, self.shortlists, self.votes = list[tuple[ClipFeatures, float]](), list[Bag](), list[Tensor]()
        self.around: list[tuple[ClipFeatures, float, Boxes]] = []  # frames that only the weights are compared with

    def add(self, clip: ClipFeatures, time_s: float, frame: Boxes) -> None:
        self.seen.append((clip, time_s))
        self.shortlists.append(bag := bags.shortlist(frame, [self.phrase]))
        self.votes.append(self.choose(frame, bag.boxes_xyxy) if self.choose else torch.zeros(len(bag.vectors)))

    @torch.no_grad()
    def judged(self) -> tuple[Bag, ObjectScores, Tensor]:
        """The boxes, their scores, and each frame's signs of presence."""
        model, bag = self.model, bags.stacked(self.shortlists, self.model)
        scored = model(bags.embed_phrases(model, [self.phrase]), bag, torch.stack(self.votes).to(bag.vectors))
        return bag, scored, model.prior.evidence(scored, bag)[0]

    def grounded(self, size: tuple[int, int], explain: bool) -> GroundedObject:
        """Without its track. The frames `around` it change nothing but the weights."""
        thing = self._alone(size, explain)
        if not self.around:
            return thing
        longer = copy.copy(self)
        longer.seen, longer.shortlists, longer.votes = [*self.seen], [*self.shortlists], [*self.votes]
        for frame in self.around:
            longer.add(*frame)
        own = len(thing.frames)
        frames = _weighted([*thing.frames, *longer._alone(size, explain).frames[own:]])
        return replace(thing, frames=frames[:own], context=frames[own:])

    def _alone(self, size: tuple[int, int], explain: bool) -> GroundedObject:
        bag, scored, signs = self.judged()
        clip, time_s = self.seen[clearest := int(scored.own[0].argmax())]
        crop = clip.crop_at(time_s, bag.boxes_xyxy[clearest, scored.logits[0, clearest].argmax()].tolist())
        named = self.model.prior.rightly_named(crop.to(signs), bags.pictured([self.text], self.source)[0].to(signs))
        confidences = bridged(self.model.presence(signs)).clamp(max=float(named)).tolist()
        order = scored.logits[0].argsort(dim=-1, descending=True, stable=True)
        scores, chosen = scored.matches.similarities[0], (torch.arange(len(order)), order[:, 0])
        similarity, boxes = scores[chosen], (bag.boxes_xyxy.cpu() * torch.tensor(size * 2)).tolist()
        frames = [
            ObjectFrame(
                time=time_s,
                box=tuple(boxes[t][ranked[0]]),
                score=float(similarity[t]),
                weight=1,
                present=confidences[t] >= PRESENT_FROM,
                confidence=confidences[t],
                similarity=float(similarity[t]),
                proposals=[Region(tuple(boxes[t][n]), float(scores[t, n])) for n in ranked] if explain else None,
            )
            for t, ((_, time_s), ranked) in enumerate(zip(self.seen, order.tolist(), strict=True))
        ]
        regions = F.normalize(scored.matches.regions[chosen], dim=-1)
        return GroundedObject(
            self.text, _weighted(frames), [], cluster=(regions @ regions.T).tolist() if explain else None
        )


def _weighted(frames: Sequence[ObjectFrame]) -> list[ObjectFrame]:
    weights = contextual_weights(torch.tensor([frame.similarity for frame in frames])).tolist()
    return [replace(f, weight=weight, score=f.similarity * weight) for f, weight in zip(frames, weights, strict=True)]


def phrases_to_ground(sentence: str, given: Sequence[str]) -> list[str]:
    phrases = list(dict.fromkeys(given or things_in(sentence)))
    if len(phrases) > limits.MAX_PHRASES:
        raise GroundingError(
            f"There are {len(phrases)} nouns to box, and the limit is {limits.MAX_PHRASES}. List fewer."
        )
    return phrases
