"""Frame-MIL's objective: the paper's losses, and a teacher that links boxes across frames."""

from collections.abc import Sequence
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.data.rows import Row
from grounding.encoders.phrases import noun_phrases
from grounding.encoders.words import words_of
from grounding.features.boxes import OWL_OFFSET
from grounding.features.sources import Source
from grounding.models import frame_mil
from grounding.models.frame_mil import Bag, FrameMIL, Matches, Phrase
from grounding.tracking import checked_segment, spread_times
from grounding.train import frame_losses
from grounding.train.objective import Objective, Phase, unrelated
from grounding.train.recipe import Recipe

TEACHER_LINK_STRENGTH = 2.0


def training_phrases(row: Row, classes: Sequence[str]) -> list[str]:
    """Any noun phrase (infinite-class training), or the classes that the sentence names (finite-class)."""
    if not classes:
        return list(row.phrases or noun_phrases(row.sentence))
    text = f" {' '.join(words_of(row.sentence))} "
    return [
        name for name in classes if any(f" {' '.join(words_of(name))}{plural} " in text for plural in ("", "s", "es"))
    ]


class ObjectsObjective(Objective):
    network: FrameMIL

    def __init__(self, network: FrameMIL, source: Source, recipe: Recipe) -> None:
        self.network, self.source, self.recipe = network, source, recipe

    def example(self, row: Row, asked: Row) -> tuple[list[Phrase], Bag]:
        phrases = frame_mil.encode_phrases(training_phrases(asked, self.recipe.classes), asked.sentence, self.source)
        clip = self.source.clip(row.media)
        times_s = spread_times(checked_segment(row.segment, clip.duration_s), self.recipe.frames)
        choosers = phrases if self.network.config.zero_shot else phrases[:1]  # stored regions are the same for all
        frames = [
            frame_mil.joined([frame_mil.shortlist(b, p) for p in choosers], dim=1) for b in clip.boxes_at(times_s)
        ]
        return phrases, frame_mil.joined(frames).to(self.network.device)

    @torch.no_grad()
    def evidence(self, row: Row, asked: Row) -> Tensor:
        """For the first phrase, the likeliest to be in view."""
        phrases, bag = self.example(row, asked)
        return self.network(self.network.embed_phrases(phrases[:1]), bag).evidence()[0]

    def losses(self, rows: Sequence[Row], phase: Phase, random: Random) -> dict[str, Tensor]:
        recipe, examples = self.recipe, [self.example(row, row) for row in rows]
        counts = [len(phrases) for phrases, _ in examples]
        queries = self.network.embed_phrases([phrase for phrases, _ in examples for phrase in phrases])
        similarities, own = [], []
        for video, (_, bag) in enumerate(examples):
            matches = self.network(queries, bag)  # every sentence of the batch against this video
            similarities.append(matches.frame_similarity().split(counts))
            unlinked, logits, products = (tensor.split(counts)[video] for tensor in matches[:3])
            own.append(Matches(unlinked, logits, products, matches.regions))
        terms = {"ranking": recipe.mil_weight * self._ranking(similarities, unrelated(rows).to(queries.device))}
        if recipe.frame_loss in ("visclus", "full"):
            clustering = [
                frame_losses.visual_clustering(m.chosen_regions(), frame_mil.contextual_weights(m.frame_similarity()))
                for m in own
            ]
            terms["clustering"] = recipe.mil_weight * recipe.cluster_weight * torch.stack(clustering)
        if recipe.target_weight:
            taught = [_teacher_loss(matches, *example) for matches, example in zip(own, examples, strict=True)]
            terms["targets"] = recipe.target_weight * torch.stack(taught)
        return {name: term.mean() for name, term in terms.items()}

    def _ranking(self, similarities: list[tuple[Tensor, ...]], unrelated: Tensor) -> Tensor:
        """Eq. 3, 6 or 15. `similarities[video][sentence]` is Eq. 7, [K, T]."""
        recipe = self.recipe
        score = {
            "dvsa_video": frame_losses.video_score,
            "ctxsim": frame_losses.contextual_scores,
            "full": frame_losses.contextual_scores,
        }.get(recipe.frame_loss, frame_losses.frame_scores)
        scores = torch.stack([torch.stack([score(each) for each in video]) for video in similarities])
        ranking = frame_losses.ranking(scores, unrelated, recipe.margin)
        if recipe.frame_loss != "zhou":
            return ranking.mean(-1)
        matched = scores.diagonal().T
        bounded = matched if self.network.config.zero_shot else matched.sigmoid()
        return frame_losses.zhou_weighted(ranking, bounded, recipe.zhou_balance)


def teacher_logits(phrases: Sequence[Phrase], bag: Bag) -> Tensor:
    """OWL-ViT's mean over the wordings, linked across frames: [K, T, N]."""
    queries = torch.stack([phrase.wordings.mean(0) for phrase in phrases]).to(bag.vectors)
    logits = (torch.einsum("kd,tnd->ktn", queries, bag.vectors) + bag.shift) * bag.scale + OWL_OFFSET
    return frame_mil.linked(logits, bag.boxes_xyxy, TEACHER_LINK_STRENGTH)


def _teacher_loss(matches: Matches, phrases: Sequence[Phrase], bag: Bag) -> Tensor:
    """The teacher's choice of box in each frame, and its level, which presence is read from."""
    teacher = teacher_logits(phrases, bag)
    choice = F.kl_div(matches.logits.log_softmax(-1), teacher.softmax(-1), reduction="none").sum(-1).mean()
    return choice + F.mse_loss(matches.logits.amax(-1), teacher.amax(-1))
