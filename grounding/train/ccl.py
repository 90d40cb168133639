"""Section 3.2 of the CCL paper: MIL pretraining, then counterfactual contrastive learning, for VGN and IGN."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from random import Random

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.counterfactual import memory
from grounding.counterfactual.critical import ProposalSets, choose_sets, contributions
from grounding.counterfactual.strategies import transform
from grounding.data.rows import Row
from grounding.features.sources import Source
from grounding.models.ign import IGN
from grounding.models.network import Encoded, Intervention, Scores, Vectors
from grounding.models.pairs import Pair, collate, padded
from grounding.models.vgn import VGN
from grounding.names import KINDS
from grounding.ranking import rank
from grounding.train import ccl_losses, processes
from grounding.train.objective import Objective, Phase, unrelated
from grounding.train.recipe import Recipe


@dataclass(frozen=True)
class Target:
    """What a label-free teacher wants of the T proposals."""

    choice: Tensor  # a distribution over them
    quality: Tensor  # each one's own score, in 0..1


class CclObjective(Objective):
    network: VGN | IGN

    def __init__(self, network: VGN | IGN, source: Source, rows: Sequence[Row], recipe: Recipe) -> None:
        self.network, self.source, self.rows, self.recipe = network, source, rows, recipe
        self.swaps: dict[str, list[memory.Swap]] = {}

    @abstractmethod
    def pair(self, row: Row, sentence: str) -> Pair:
        """The row's media as it is, with this sentence."""

    @abstractmethod
    def taught_pair(self, row: Row, random: Random) -> tuple[Pair, Target]:
        """A variation on the row whose answer is known without a human label."""

    def evidence(self, row: Row, asked: Row) -> Tensor:
        return rank(self.network, self.pair(row, asked.sentence)).evidence[None]

    def losses(self, rows: Sequence[Row], phase: Phase, random: Random) -> dict[str, Tensor]:
        generator = torch.Generator().manual_seed(random.getrandbits(63))
        pairs, targets = self._examples(rows, random)
        encoded = self.network.encode(collate(pairs, self.network.device))
        scores = self.network(encoded)
        terms = {}
        if targets:
            terms["targets"] = self.recipe.target_weight * target_loss(scores.logits, encoded.mask, targets)
        if self.recipe.mil_weight and (phase == "mil" or self.recipe.ccl_keeps_mil):
            terms |= self._mil(encoded, scores, unrelated(rows).to(self.network.device), generator)
        if phase == "ccl":
            terms |= self._ccl(encoded, scores, generator)
        return {name: term.mean() for name, term in terms.items()}

    def _examples(self, rows: Sequence[Row], random: Random) -> tuple[list[Pair], list[Target]]:
        if not self.recipe.target_weight:
            return [self.pair(row, row.sentence) for row in rows], []
        taught = [self.taught_pair(row, random) for row in rows]
        return [pair for pair, _ in taught], [target for _, target in taught]

    def _sets(self, encoded: Encoded, generator: torch.Generator) -> ProposalSets:
        contribution = contributions(self.network, encoded, self.recipe.attribution)
        return choose_sets(contribution, encoded.mask, self.recipe.set_size, generator)

    def _mil(
        self, encoded: Encoded, scores: Scores, unrelated: Tensor, generator: torch.Generator
    ) -> dict[str, Tensor]:
        """Eq. 1 and 2. One mismatched pass serves twice: (media b, sentence b') is a negative for b and for b'."""
        network, recipe = self.network, self.recipe
        own = torch.arange(len(unrelated), device=network.device)
        if recipe.negatives == "hard":
            with torch.no_grad():
                against = torch.stack([network(encoded.with_sentences(own * 0 + b)).alignment for b in own], dim=1)
            against = against.masked_fill(~unrelated, -1)
            sentences, media = against.argmax(1), against.argmax(0)
            other_sentence = network(encoded.with_sentences(sentences)).alignment
            other_media = network(encoded.with_media(media)).alignment
        else:
            sentences, media = own.roll(-1), own.roll(1)
            other_sentence = network(encoded.with_sentences(sentences)).alignment
            other_media = other_sentence[media]
        # Two captions of one file are no negatives: an alignment of minus infinity switches that hinge off.
        other_sentence = other_sentence.masked_fill(~unrelated[own, sentences], -torch.inf)
        other_media = other_media.masked_fill(~unrelated[own, media], -torch.inf)
        triplet = ccl_losses.triplet(scores.alignment, other_media, other_sentence, recipe.margin)
        if recipe.negatives == "masked":
            kept = ~self._sets(encoded, generator).critical[..., None]
            masked = network(encoded, Intervention(proposals=Vectors(*(half * kept for half in encoded.proposals))))
            triplet = triplet + F.relu(recipe.margin - scores.alignment + masked.alignment)
        diversity = recipe.diversity_weight * ccl_losses.diversity(scores.scores, encoded.mask)
        return {"triplet": recipe.mil_weight * triplet, "diversity": recipe.mil_weight * diversity}

    def _ccl(self, encoded: Encoded, scores: Scores, generator: torch.Generator) -> dict[str, Tensor]:
        """Eq. 4 to 6."""
        recipe, sets = self.recipe, self._sets(encoded, generator)
        self.swaps = {"feature": [], "interaction": []}
        results: dict[str, list[Scores]] = {kind: [] for kind in KINDS}
        for level in islice(cycle(recipe.strategies), recipe.transformations):
            for kind in KINDS:
                change = transform(self.network, encoded, scores.language, sets, level, kind, generator)
                results[kind].append(self.network(encoded, change.intervention))
                if change.swap:
                    self.swaps[level].append(change.swap)
        robust, destructive = (torch.stack([result.alignment for result in results[kind]]) for kind in KINDS)
        ranking = ccl_losses.counterfactual_ranking(robust, destructive, recipe.rank_margin)
        robust, destructive = (torch.stack([result.scores for result in results[kind]]) for kind in KINDS)
        consistency = ccl_losses.consistency(scores.scores, robust, destructive, encoded.mask, recipe.temperature)
        return {"rank": recipe.rank_weight * ranking, "consistency": recipe.consistency_weight * consistency}

    def after_step(self) -> None:
        for level, swaps in self.swaps.items():
            bank = self.network.proposal_bank if level == "feature" else self.network.query_bank
            memory.update_bank(bank, processes.summed(memory.totals(bank, swaps)), self.recipe.momentum)

    @torch.no_grad()
    def begin(self, phase: Phase, random: Random) -> None:
        """Fills each slot of both banks from a random proposal of a different sample."""
        if phase != "ccl":
            return
        network = self.network.eval()
        rows = random.sample(self.rows, min(len(self.rows), self.recipe.bank_size))
        for slot, row in enumerate(islice(cycle(rows), self.recipe.bank_size)):
            ranking = rank(network, self.pair(row, row.sentence))
            chosen = torch.zeros_like(ranking.encoded.mask)
            chosen[0, random.randrange(chosen.shape[1])] = True
            network.proposal_bank[slot] = memory.rows(ranking.encoded.proposals, chosen)[0]
            network.query_bank[slot] = memory.rows(ranking.scores.language, chosen)[0]
        processes.take_from_first(network.proposal_bank)
        processes.take_from_first(network.query_bank)


def target_loss(logits: Tensor, mask: Tensor, targets: Sequence[Target]) -> Tensor:
    """Cross-entropy teaches the order; the binary term gives each score a meaning of its own. [B, T] to [B]."""
    choice = padded([target.choice for target in targets]).to(logits)
    quality = padded([target.quality for target in targets]).to(logits)
    each = F.binary_cross_entropy_with_logits(logits, quality, reduction="none")
    return -(choice * logits.log_softmax(-1)).sum(-1) + 4 * (each * mask).sum(-1) / mask.sum(-1)
