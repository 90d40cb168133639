"""A plain word for each slot of the memory banks, so that a counterfactual can say what it swapped in."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.trees import Tree, leaves, refilled
from grounding.features.sources import Source
from grounding.models.ranking import Ranking
from grounding.proposals import bags, regions
from grounding.text.phrases import common_nouns

PEOPLE_AND_PLACES = "man woman child crowd cartoon game text stage kitchen office street field forest sea sky".split()
VAGUE = ("thing", "object", "photo", "picture", "frame")


def named_slots(ranking: Ranking, source: Source) -> dict[str, tuple[str, ...]]:
    """By level. `ranking` is any of the model's, and shows how a slot divides into its parts."""
    banks, words = ranking.model.banks, [w for w in (*common_nouns(), *PEOPLE_AND_PLACES) if w not in VAGUE]
    h = _in_parts(banks.proposal.vectors, ranking.encoded.proposals.features).prior
    a = _in_parts(banks.query.vectors, ranking.scores.language).prior
    if ranking.is_timed:
        vectors, looks, asked = bags.pictured(words, source), h.inside, a.thing
    else:
        vectors = source.queries([regions.PICTURED.format(word) for word in words])
        looks, asked = h.detector[:, :-1], a.thing[:, :-1]
    return {"feature": _nearest(looks, vectors, words), "interaction": _nearest(asked, vectors, words)}


def _in_parts(slots: Tensor, like: Tree) -> Tree:
    return refilled(like, slots.cpu().split([part.shape[-1] for part in leaves(like)], dim=-1))


def _nearest(slots: Tensor, vectors: Tensor, words: Sequence[str]) -> tuple[str, ...]:
    """Some words are near everything, so each is measured from its own mean."""
    cosines = F.normalize(slots, dim=-1) @ vectors.T
    return tuple(words[n] for n in torch.argmax(cosines - cosines.mean(0) / 2, dim=1).tolist())
