"""VGN's label-free targets: a captioned clip is joined with others, and the seams are the answer."""

from collections.abc import Sequence
from random import Random

import torch
import torch.nn.functional as F

from grounding.core.geometry import iou
from grounding.data.rows import Row
from grounding.features.steps import Steps
from grounding.models.ranking import Pair
from grounding.proposals import windows
from grounding.proposals.moments import moment_pair
from grounding.train.ccl import CclObjective, Example, Target

TRIMMED_STEPS = 40  # a longer clip is taken to show more than its sentence says
OTHER_CLIPS = (2, 14)
PIECE_STEPS = (6, 12, TRIMMED_STEPS)
SHORT = 0.12  # share of examples that last only seconds, as many uploads do
SHORT_OTHER_CLIPS, SHORT_PIECE_STEPS = (1, 3), (2, 3, 4, 6)
DRAWN_OUT = 0.15  # share in which the moment is looped to last minutes, as no trimmed clip does
ALONE = 0.04  # share of examples in which the sentence describes the whole clip
ONE_SCENE = 0.5  # share in which the joined clips are made to look like one scene
CUT_CHANGE = (0.12, 0.35)  # range of `Steps.change` across a hard cut


class MomentObjective(CclObjective):
    def steps(self, row: Row) -> Steps:
        return self.source.clip(row.media).steps(segment=row.segment)

    def pair(self, row: Row, sentence: str) -> Pair:
        return moment_pair(self.steps(row), self.source.sentences([sentence])[0], self.model.config)

    def taught(self, row: Row, random: Random) -> list[Example]:
        [sentence], own = self.source.sentences([row.sentence]), self.steps(row)
        if len(own) > TRIMMED_STEPS and self.model.config.encoders:
            candidates = windows.scaled_windows(len(own))
            own = own.cut(*candidates[windows.contrast(own.vectors @ sentence.vector, candidates).argmax()].tolist())
        one_scene, short = random.random() < ONE_SCENE, random.random() < SHORT
        lengths = SHORT_PIECE_STEPS if short else PIECE_STEPS if one_scene else (TRIMMED_STEPS,)
        count = 0 if random.random() < ALONE else random.randint(*(SHORT_OTHER_CLIPS if short else OTHER_CLIPS))
        drawn = [other for other in random.choices(self.rows, k=count) if other.media != row.media]
        others = [_some_of(self.steps(other), random.choice(lengths), random) for other in drawn]
        own = _some_of(own, random.choice([*lengths, lengths[-1]]), random)
        if not short and random.random() < DRAWN_OUT:
            own = _looped(own, random.randint(2, 5))
        place = random.randint(0, len(others))
        steps = join([*others[:place], own, *others[place:]], random.uniform(0.3, 0.7) * one_scene, random)
        start = sum(map(len, others[:place]))
        pair = moment_pair(steps, sentence, self.model.config)
        overlap = iou(pair.extents, steps.edges_s[[start, start + len(own)]][None])[:, 0].float()
        # In a long clip a broad target teaches the safe bet. In a short one, every second of the edge shows.
        choice = (overlap / (0.08 if short else 0.25)).softmax(0)
        return [Example(row, pair, Target(choice, quality=overlap))]


def _some_of(steps: Steps, most: int, random: Random) -> Steps:
    first = random.randint(0, max(0, len(steps) - most))
    return steps.cut(first, first + most)


def _looped(steps: Steps, times: int) -> Steps:
    """Played forwards and backwards in turn, so that the loop has no seam."""
    there = torch.arange(len(steps))
    order = torch.cat([there.flip(0) if turn % 2 else there for turn in range(times)])
    return Steps(steps.vectors[order], steps.change[order], torch.arange(len(order) + 1, dtype=torch.float64))


def join(clips: Sequence[Steps], shared: float, random: Random) -> Steps:
    """The clips end to end, a second a step. Each step is blended by `shared` towards a common backdrop.

    Without the backdrop every answer would end at a hard cut, which real moments seldom do.
    """
    vectors = torch.cat([clip.vectors for clip in clips])
    changes = [
        torch.cat([torch.tensor([random.uniform(*CUT_CHANGE) * (1 - shared)]), clip.change[1:]]) for clip in clips
    ]
    blended = torch.lerp(vectors, vectors.mean(0), shared)
    vectors = F.normalize(blended, dim=-1) * vectors.norm(dim=-1, keepdim=True)
    return Steps(vectors, torch.cat(changes), torch.arange(len(vectors) + 1, dtype=torch.float64))
