"""Which frame stands for each second, which few are glanced at first, and the pieces. All follow from the file."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

PIECE_STEPS, PIECE_LEEWAY = 16, 6
NEAR_FRAMES = 600  # from one key frame to the next
FEWEST_GLANCES, GLANCES_PER_ROOT_STEP = 12, 1.7  # 13 for a minute, 102 for an hour


@dataclass(frozen=True)
class Timeline:
    times_s: list[float]  # of each step's frame
    edges_s: Tensor  # [n + 1]
    glanced: list[int]  # steps
    pieces: list[range]  # of steps, each encoded and cached as one
    pieces_stand_alone: bool  # most begin at a key frame
    keys_are_near: bool  # a piece taken out of turn costs little decoding

    @staticmethod
    def of(duration_s: float, keys_s: Tensor) -> "Timeline":
        """`keys_s` [K, 2] is when each key frame is on screen.

        A step is a second, seen at its middle. A key frame since the middle before takes that frame's place: it needs
        no other frame decoded, and in an edited clip it is where a shot begins.
        """
        steps = max(1, math.floor(duration_s + 0.5))  # the last takes up the remainder, so that none is a sliver
        edges_s = torch.tensor([*range(steps), duration_s], dtype=torch.float64)
        middles_s = (edges_s[:-1] + edges_s[1:]) / 2
        starts_s, ends_s = keys_s[
            (torch.searchsorted(keys_s[:, 0].contiguous(), middles_s, right=True) - 1).clamp(min=0)
        ].T
        at_key = (starts_s > middles_s.roll(1)) & (ends_s <= middles_s)
        times_s = torch.where(at_key, starts_s, middles_s)
        # Two in a row come from a camera's regular beat, and say nothing of cuts.
        moved_s = torch.where(at_key.roll(1), (times_s + times_s.roll(1)) / 2, times_s)
        edges_s[:-1] = torch.where(at_key, moved_s, edges_s[:-1])
        pieces = _pieces(keyed := at_key.tolist())
        stand_alone = sum(keyed[piece.start] for piece in pieces[1:]) >= 2 / 3 * (len(pieces) - 1)
        keys_are_near = duration_s <= NEAR_FRAMES * float(keys_s.diff().sum())
        return Timeline(times_s.tolist(), edges_s, _glanced(keyed), pieces, stand_alone, keys_are_near)


def _glanced(at_key: Sequence[bool]) -> list[int]:
    """One step from each of some equal parts: at a key frame if it has one, and near its middle."""
    steps = len(at_key)
    count = min(steps, max(FEWEST_GLANCES, round(GLANCES_PER_ROOT_STEP * math.sqrt(steps))))
    parts = (range(steps * n // count, steps * (n + 1) // count) for n in range(count))
    return [min(part, key=lambda step: (not at_key[step], abs(2 * step - part[0] - part[-1]))) for part in parts]


def _pieces(at_key: Sequence[bool]) -> list[range]:
    """Each begins at a key frame if one is near, so that taking them out of order decodes nothing twice."""
    starts = [0]
    while (due := starts[-1] + PIECE_STEPS) + PIECE_LEEWAY < len(at_key):
        near = range(due - PIECE_LEEWAY, due + PIECE_LEEWAY + 1)
        starts.append(min((not at_key[step], abs(step - due), -step, step) for step in near)[-1])
    return [range(*ends) for ends in pairwise([*starts, len(at_key)])]
