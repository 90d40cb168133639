"""Frame-MIL's answer: a box for each phrase in each sampled frame."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F

from grounding.core.extents import Span, spread_times
from grounding.models.frame_mil.losses import contextual_weights
from grounding.models.priors.objects import AskedPhrases, Bag, ObjectModel
from grounding.proposals import bags
from grounding.results.answers import PRESENT_FROM, GroundedObject, ObjectFrame, Region

FEWEST_FRAMES, MOST_FRAMES = 4, 24
EVERY_SECOND_UP_TO = 7  # beyond that, every other one: the flow carries the boxes between them


def sampled_times(segment: Span) -> list[float]:
    """Middles of the clip's seconds, so that overlapping moments share their encoded frames."""
    start_s, end_s = segment
    middles = [second + 0.5 for second in range(int(start_s), int(end_s) + 1) if start_s <= second + 0.5 < end_s]
    if len(middles) < FEWEST_FRAMES:
        return spread_times(segment, FEWEST_FRAMES)
    stride = max(1 + (len(middles) > EVERY_SECOND_UP_TO), -(-len(middles) // MOST_FRAMES))
    return [middle for middle in middles if int(middle) % stride == 0]


@torch.no_grad()
def ground_phrase(
    model: ObjectModel,
    text: str,
    phrase: AskedPhrases,
    shortlists: Sequence[Bag],
    times_s: Sequence[float],
    size: tuple[int, int],
    explain: bool,
) -> GroundedObject:
    bag = bags.stacked(shortlists, model)
    scored = model(bags.embed_phrases(model, [phrase]), bag)
    matches, confidences = scored.matches, model.presence(scored.evidence()[0]).tolist()
    similarity = matches.frame_similarity()[0]
    weights = contextual_weights(similarity)
    order = scored.logits[0].argsort(dim=-1, descending=True, stable=True).tolist()
    boxes, scores = (bag.boxes_xyxy.cpu() * torch.tensor(size * 2)).tolist(), matches.similarities[0].tolist()
    frames = [
        ObjectFrame(
            time=time_s,
            box=tuple(boxes[t][order[t][0]]),
            score=float(similarity[t] * weights[t]),
            weight=float(weights[t]),
            present=confidences[t] >= PRESENT_FROM,
            confidence=confidences[t],
            similarity=float(similarity[t]),
            proposals=[Region(tuple(boxes[t][n]), scores[t][n]) for n in order[t]] if explain else None,
        )
        for t, time_s in enumerate(times_s)
    ]
    chosen = F.normalize(matches.chosen_regions()[0], dim=-1)
    return GroundedObject(text, frames, [], (chosen @ chosen.T).tolist() if explain else None)
