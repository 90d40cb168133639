from collections.abc import Sequence
from dataclasses import dataclass

from grounding.core.tasks import PARTS, Attribution, Part


@dataclass(frozen=True)
class Explain:
    """How to explain an answer."""

    set_size: int | None = None  # M. By default the paper's, but at most a third of the proposals.
    method: Attribution = "gradient_x_activation"
    seed: int = 0
    damage: Sequence[int] = ()  # proposals, numbered best first, for the destructive runs in place of the critical set
    proposal: int = 0  # whose score the heat, the word effects and the links are of
    frame: float | None = None  # the time of a clip's heat map. By default the proposal's hottest second.
    parts: Sequence[Part] = PARTS  # those that are left out cost nothing
