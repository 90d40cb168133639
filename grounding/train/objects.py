"""Frame-MIL's objective: the paper's losses, and a teacher that links boxes across frames."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.answers.objects import Followed
from grounding.core.extents import checked_segment, spread_times
from grounding.data.rows import Row
from grounding.features.boxes import Boxes
from grounding.features.sources import ClipFeatures, Source
from grounding.models.config import Scales
from grounding.models.frame_mil.losses import FrameLosses
from grounding.models.priors.calibration import Calibration
from grounding.models.priors.linking import linked, resembling
from grounding.models.priors.objects import NOUNS, AskedPhrases, Bag, DetectorPrior, ObjectModel, detector_logits
from grounding.proposals import bags
from grounding.text.phrases import common_nouns, noun_phrases
from grounding.text.words import mentions
from grounding.train.objective import Objective, Phase, unrelated
from grounding.train.recipe import Recipe

TEACHER_LINK_STRENGTH, TEACHER_LIKENESS = 2.0, 10.0
BETTER_NAME_ODDS = 10  # set, and not fitted: a caption's own nouns are too often out of view to fit it on


def training_phrases(row: Row, classes: Sequence[str]) -> list[str]:
    """Any noun phrase (infinite-class training), or the classes that the sentence names (finite-class)."""
    if not classes:
        return list(row.phrases or noun_phrases(row.sentence))
    return [name for name in classes if mentions(row.sentence, name)]


def set_nouns(prior: DetectorPrior, source: Source) -> None:
    queries = bags.pictured(common_nouns()[:NOUNS], source)
    prior.nouns[: len(queries)] = queries
    prior.name_check = Calibration([3.0], 3 * math.log(BETTER_NAME_ODDS))


class ObjectsObjective(Objective):
    model: ObjectModel

    def __init__(self, model: ObjectModel, source: Source, recipe: Recipe) -> None:
        self.model, self.source, self.recipe = model, source, recipe
        self.paper = FrameLosses(recipe.frame_loss, recipe.margin, recipe.cluster_weight, recipe.zhou_balance)

    def phrases(self, row: Row) -> list[AskedPhrases]:
        return [
            bags.encode_phrase(text, row.sentence, self.source) for text in training_phrases(row, self.recipe.classes)
        ]

    def frames(self, row: Row) -> list[tuple[ClipFeatures, float, Boxes]]:
        clip = self.source.clip(row.media)
        times_s = spread_times(checked_segment(row.segment, clip.duration_s), self.recipe.frames)
        return [(clip, *frame) for frame in zip(times_s, clip.boxes_at(times_s), strict=True)]

    def bag(self, row: Row, phrases: Sequence[AskedPhrases]) -> Bag:
        return bags.stacked([bags.shortlist(boxes, phrases) for *_, boxes in self.frames(row)], self.model)

    def evidence(self, row: Row, asked: Row) -> Tensor:
        """For the first phrase, the likeliest to be in view."""

        def along(track: Sequence[tuple[ClipFeatures, float, Boxes]]) -> Tensor:
            thing = Followed(self.model, training_phrases(asked, self.recipe.classes)[0], asked.sentence, self.source)
            for frame in track:
                thing.add(*frame)
            return thing.judged()[2]

        signs = along(frames := self.frames(row))
        if not isinstance(self.model.prior, DetectorPrior):
            return signs
        if asked == row:  # a caption's thing is seldom in every frame
            return signs[signs[:, 0].topk(len(frames) // 2 + 1).indices]
        # Absent from a whole clip; and from a frame after those of its own clip, as if it had left.
        return torch.cat([signs[:3], along([*self.frames(asked), frames[0]])[-1:]])

    def losses(self, rows: Sequence[Row], phase: Phase, random: Random) -> dict[str, Tensor]:
        model, recipe = self.model, self.recipe
        examples = [(phrases := self.phrases(row), self.bag(row, phrases)) for row in rows]
        queries = bags.embed_phrases(model, [phrase for phrases, _ in examples for phrase in phrases])
        sentences = [slice(*ends) for ends in pairwise([0, *accumulate(len(phrases) for phrases, _ in examples)])]
        scored = [model(queries, bag) for _, bag in examples]  # every sentence of the batch against each video
        own = [video.of_phrases(sentence) for video, sentence in zip(scored, sentences, strict=True)]
        by_frame = [video.matches.frame_similarity() for video in scored]
        paper = self.paper.terms(
            [[video[sentence] for sentence in sentences] for video in by_frame],
            [video.matches.chosen_regions() for video in own],
            unrelated(rows).to(queries.device),
            model.prior.bounded,
        )
        terms = {name: recipe.mil_weight * term for name, term in paper.items()}
        if recipe.target_weight:
            teachers = [teacher_logits(phrases, bag, model.config.scales) for phrases, bag in examples]
            taught = [_teacher_loss(video.logits, teacher) for video, teacher in zip(own, teachers, strict=True)]
            terms["targets"] = recipe.target_weight * torch.stack(taught)
        return {name: term.mean() for name, term in terms.items()}


def teacher_logits(phrases: Sequence[AskedPhrases], bag: Bag, scales: Scales) -> Tensor:
    """OWL-ViT's mean over the wordings, held to one thing by its looks and its place: [K, T, N]."""
    queries = torch.stack([phrase.wordings.mean(0) for phrase in phrases]).to(bag.vectors)
    alike = resembling(detector_logits(queries, bag.vectors, bag, scales), bag.vectors, TEACHER_LIKENESS)
    return linked(alike, bag.boxes_xyxy, TEACHER_LINK_STRENGTH)


def _teacher_loss(logits: Tensor, teacher: Tensor) -> Tensor:
    """The teacher's choice of box in each frame, and its level, which presence is read from."""
    choice = F.kl_div(logits.log_softmax(-1), teacher.softmax(-1), reduction="none").sum(-1).mean()
    return choice + F.mse_loss(logits.amax(-1), teacher.amax(-1))
