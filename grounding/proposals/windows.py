"""Moment proposals. A window is [first step, one past the last step]."""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.geometry import distinct_best
from grounding.features.steps import Steps

PAPER_STEPS = 256
PAPER_WIDTHS = (16, 32, 64, 96, 128, 160)
SHORTLIST = 140
CUT_BONUS = 0.25


def paper_windows(steps: int) -> Tensor:
    """Section 4.2: each width at a quarter stride, clipped at the end. 138 windows for 256 steps."""
    windows = [[s, min(s + width, steps)] for width in PAPER_WIDTHS for s in range(0, steps, width // 4)]
    return torch.tensor(windows)


def downsampled(steps: Steps, most: int = PAPER_STEPS) -> Steps:
    if len(steps) <= most:
        return steps
    kept = torch.linspace(0, len(steps), most + 1).long()
    return Steps(steps.vectors[kept[:-1]], steps.change[kept[:-1]], steps.edges_s[kept])


@lru_cache(maxsize=256)
def scaled_windows(steps: int) -> Tensor:
    """Widths from one step to the whole clip, 10% apart, each at a tenth of its width as the stride."""
    widths = [1]
    while widths[-1] < steps:
        widths.append(min(steps, widths[-1] + max(1, widths[-1] // 10)))
    starts = [F.pad(torch.arange(0, steps - w, max(1, w // 10)), (0, 1), value=steps - w) for w in widths]
    return torch.cat([torch.stack([first, first + w], dim=1) for first, w in zip(starts, widths, strict=True)])


def novelty(steps: Steps) -> Tensor:
    """How much the content changes across each of the n + 1 edges; 0 at the clip's own ends."""
    return F.pad(1 - F.cosine_similarity(steps.vectors[1:], steps.vectors[:-1], dim=-1), (1, 1))


def contrast_weight(width: Tensor, steps: int) -> Tensor:
    """Turns a window's sum of centred values into (mean inside - mean outside) x sqrt(w (n - w) / n)."""
    return (steps / (width * (steps - width)).clamp(min=1)).sqrt() * (width < steps)


def contrast(values: Tensor, windows: Tensor) -> Tensor:
    """A two-sample statistic, [n] to [T]. A window's mean alone would always favour the single best step."""
    first, end = windows.unbind(-1)
    running = F.pad((values - values.mean()).cumsum(0), (1, 0))
    return (running[end] - running[first]) * contrast_weight(end - first, len(values))


def shortlist(steps: Steps, sentence_vector: Tensor) -> Tensor:
    """The whole clip and the best distinct windows by the starting score, those with edges at cuts preferred."""
    n = len(steps)
    sharpness = novelty(steps)
    sharpness[0] = sharpness[n] = sharpness.max()
    cuts = sharpness.topk(min(n + 1, 4 + n // 8, 100)).indices.sort().values
    windows = torch.cat([scaled_windows(n), torch.combinations(cuts)])
    start = contrast(steps.vectors @ sentence_vector, windows)
    at_cuts = sharpness[windows].mean(1) / sharpness.max().clamp(min=1e-6)
    priority = start + CUT_BONUS * start.max().clamp(min=1e-6) * at_cuts
    priority[windows[:, 1] - windows[:, 0] == n] = priority.max() + 1
    best = priority.topk(min(len(windows), 12 * SHORTLIST)).indices
    return windows[best[distinct_best(windows[best], priority[best], 0.8, SHORTLIST)]]
