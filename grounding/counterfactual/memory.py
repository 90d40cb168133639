"""The memory banks of section 3.3: stand-ins for a proposal feature or a language feature."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.models.network import Vectors


@dataclass(frozen=True)
class Swap:
    slots: Tensor  # [n]: the memory vector that each replaced feature drew
    replaced: Tensor  # [n, width]: the features that were taken out


def rows(vectors: Vectors, chosen: Tensor) -> Tensor:
    """Both halves of the chosen [B, T] proposals, joined: [n, width]."""
    return torch.cat([half.expand(*chosen.shape, -1)[chosen] for half in vectors], dim=-1).detach()


def replace_from_bank(
    vectors: Vectors, chosen: Tensor, bank: Tensor, generator: torch.Generator
) -> tuple[Vectors, Swap]:
    """Swaps each chosen feature for a memory vector, drawn by the softmax of their cosines."""
    replaced = rows(vectors, chosen)
    cosines = replaced @ F.normalize(bank, dim=-1).T / replaced.norm(dim=-1, keepdim=True).clamp(min=1e-12)
    slots = torch.multinomial(cosines.softmax(-1).cpu(), 1, generator=generator)[:, 0].to(bank.device)
    stand_ins = bank[slots].split([half.shape[-1] for half in vectors], dim=-1)
    halves = (h.expand(*chosen.shape, -1).index_put((chosen,), new) for h, new in zip(vectors, stand_ins, strict=True))
    return Vectors(*halves), Swap(slots, replaced)


def totals(bank: Tensor, swaps: list[Swap]) -> Tensor:
    """For each slot, the sum of the features that it replaced and, last, their count: [B, width + 1].

    Sums can be added across processes, which keeps their banks equal.
    """
    total = bank.new_zeros(len(bank), bank.shape[1] + 1)
    for swap in swaps:
        total.index_add_(0, swap.slots, F.pad(swap.replaced, (0, 1), value=1))
    return total


def update_bank(bank: Tensor, total: Tensor, momentum: float) -> None:
    """m <- alpha m + (1 - alpha) mean(h), for the slots that were drawn."""
    used = total[:, -1] > 0
    bank[used] = momentum * bank[used] + (1 - momentum) * total[used, :-1] / total[used, -1:]
