"""Training VGN or IGN: the CCL paper's two stages, and our label-free targets beside them."""

from abc import abstractmethod
from collections.abc import Sequence
from itertools import cycle, islice
from random import Random
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.trees import batched
from grounding.data.rows import Row
from grounding.features.sources import Source
from grounding.models.ccl import banks
from grounding.models.ccl.contrastive import Contrastive
from grounding.models.ccl.critical import Selection
from grounding.models.ccl.network import Encoded, Scores
from grounding.models.ccl.pretraining import Pretraining
from grounding.models.priors.composed import ProposalModel
from grounding.models.ranking import Pair, encode_pairs, rank
from grounding.train import processes
from grounding.train.objective import Objective, Phase, unrelated
from grounding.train.recipe import Recipe


class Target(NamedTuple):
    """What a label-free teacher wants of the T proposals."""

    choice: Tensor  # a distribution over them
    quality: Tensor  # each one's own score, in 0..1


class Example(NamedTuple):
    row: Row
    pair: Pair
    target: Target | None = None  # if it is known before the model has seen the pair


class CclObjective(Objective):
    model: ProposalModel

    def __init__(self, model: ProposalModel, source: Source, rows: Sequence[Row], recipe: Recipe) -> None:
        self.model, self.source, self.rows, self.recipe = model, source, rows, recipe
        self.swaps: list[banks.Swap] = []
        selection = Selection(recipe.set_size, recipe.attribution)
        self.pretraining = Pretraining(recipe.margin, recipe.diversity_weight, recipe.negatives, selection)
        self.contrastive = Contrastive(
            selection,
            recipe.strategies,
            recipe.transformations,
            recipe.rank_margin,
            recipe.temperature,
            recipe.rank_weight,
            recipe.consistency_weight,
        )

    @abstractmethod
    def pair(self, row: Row, sentence: str) -> Pair:
        """The row's media as it is, with this sentence."""

    @abstractmethod
    def taught(self, row: Row, random: Random) -> list[Example]:
        """Variations on the row whose answers are known without a human label."""

    def untaught(self, row: Row, random: Random) -> Pair:
        return self.pair(row, row.sentence)

    def targets(self, examples: Sequence[Example], encoded: Encoded, scores: Scores) -> Target:
        return batched([example.target for example in examples if example.target], scores.logits.device)

    def evidence(self, row: Row, asked: Row) -> Tensor:
        return rank(self.model, self.pair(row, asked.sentence)).evidence[None]

    def losses(self, rows: Sequence[Row], phase: Phase, random: Random) -> dict[str, Tensor]:
        generator = torch.Generator().manual_seed(random.getrandbits(63))
        examples = [example for row in rows for example in self._examples(row, random)]
        random.shuffle(examples)  # each one's negative is its neighbour
        model, recipe = self.model, self.recipe
        encoded = encode_pairs(model, [example.pair for example in examples])
        scores, terms = model(encoded), {}
        if recipe.target_weight:
            target = self.targets(examples, encoded, scores)
            terms["targets"] = recipe.target_weight * target_loss(scores.logits, encoded.proposals.mask, target)
        if recipe.mil_weight and (phase == "mil" or recipe.ccl_keeps_mil):
            apart = unrelated([example.row for example in examples]).to(scores.logits.device)
            mil = self.pretraining.losses(model, encoded, scores, apart, generator)
            terms |= {name: recipe.mil_weight * term for name, term in mil.items()}
        if phase == "ccl" and (recipe.rank_weight or recipe.consistency_weight):
            contrasted, self.swaps = self.contrastive.losses(model, model.banks, encoded, scores, generator)
            terms |= contrasted
        return {name: term.mean() for name, term in terms.items()}

    def _examples(self, row: Row, random: Random) -> list[Example]:
        return self.taught(row, random) if self.recipe.target_weight else [Example(row, self.untaught(row, random))]

    def after_step(self) -> None:
        for bank in (self.model.banks.proposal, self.model.banks.query) if self.swaps else ():
            if self.recipe.average_banks:
                bank.update(processes.summed(bank.totals(self.swaps)), self.recipe.momentum)
            else:
                bank.resample(self.swaps, self.recipe.momentum)
                processes.take_from_first(bank.vectors)

    @torch.no_grad()
    def begin(self, phase: Phase, random: Random) -> None:
        """Fills each slot of both banks from a random proposal of a different sample."""
        if phase != "ccl":
            return
        model = self.model.eval()
        rows = random.sample(self.rows, min(len(self.rows), self.recipe.bank_size))
        for slot, row in enumerate(islice(cycle(rows), self.recipe.bank_size)):
            ranking = rank(model, self.pair(row, row.sentence))
            chosen = torch.zeros_like(ranking.encoded.proposals.mask)
            chosen[0, random.randrange(chosen.shape[1])] = True
            model.banks.proposal.vectors[slot] = banks.rows(ranking.encoded.proposals.features, chosen)[0]
            model.banks.query.vectors[slot] = banks.rows(ranking.scores.language, chosen)[0]
        for vectors in model.banks.buffers():
            processes.take_from_first(vectors)


def target_loss(logits: Tensor, mask: Tensor, target: Target) -> Tensor:
    """Cross-entropy teaches the order; the binary term gives each score a meaning of its own. [B, T] to [B]."""
    choice, quality = target
    each = F.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    return -(choice * logits.log_softmax(-1)).sum(-1) + 4 * (each * mask).sum(-1) / mask.sum(-1)
