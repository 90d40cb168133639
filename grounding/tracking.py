"""Frame-MIL's answer: a box for each phrase in each sampled frame."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F

from grounding.data.rows import Span
from grounding.errors import GroundingError
from grounding.models.frame_mil import Bag, FrameMIL, Phrase, contextual_weights
from grounding.results import PRESENT_FROM, GroundedObject, ObjectFrame, Region

FEWEST_FRAMES = 4
MOST_FRAMES = 24


def checked_segment(segment: Span | None, duration_s: float) -> Span:
    start_s, end_s = segment or (0, duration_s)
    if not max(0, start_s) < min(end_s, duration_s):
        raise GroundingError(
            f"The segment from {start_s:g} to {end_s:g} s holds nothing of this {duration_s:g} s clip."
        )
    return max(0, start_s), min(end_s, duration_s)


def spread_times(segment: Span, frames: int) -> list[float]:
    """The middles of equal parts."""
    start_s, end_s = segment
    return [start_s + (n + 0.5) * (end_s - start_s) / frames for n in range(frames)]


def sampled_times(segment: Span) -> list[float]:
    """The middle of each of the clip's seconds, so that overlapping moments share their encoded frames."""
    start_s, end_s = segment
    middles = [second + 0.5 for second in range(int(start_s), int(end_s) + 1) if start_s <= second + 0.5 < end_s]
    if len(middles) < FEWEST_FRAMES:
        return spread_times(segment, FEWEST_FRAMES)
    stride = -(-len(middles) // MOST_FRAMES)
    return middles[(len(middles) - 1) % stride // 2 :: stride]


@torch.no_grad()
def ground_phrase(
    network: FrameMIL, phrase: Phrase, bag: Bag, times_s: Sequence[float], size: tuple[int, int], explain: bool
) -> GroundedObject:
    matches = network(network.embed_phrases([phrase]), bag.to(network.device))
    similarity = matches.frame_similarity()[0]
    weights = contextual_weights(similarity)
    confidences = network.calibration(matches.evidence()[0]).tolist()
    order = matches.logits[0].argsort(dim=-1, descending=True, stable=True).tolist()
    boxes, scores = (bag.boxes_xyxy * torch.tensor(size * 2)).tolist(), matches.similarities[0].tolist()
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
    return GroundedObject(phrase.text, frames, (chosen @ chosen.T).tolist() if explain else None)
