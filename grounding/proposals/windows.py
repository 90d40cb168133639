"""Moment proposals. A window is [first step, one past the last step]."""

from functools import lru_cache

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.geometry import distinct_best
from grounding.features.steps import Steps
from grounding.models.ccl.layers import window_max

PAPER_STEPS = 256
PAPER_WIDTHS = (16, 32, 64, 96, 128, 160)
SHORTLIST, PLACES = 140, 12
CUT_BONUS = 0.25


def paper_windows(steps: int) -> Tensor:
    """Section 4.2: each width at a quarter stride, clipped at the end. 138 windows for 256 steps."""
    windows = [[s, min(s + width, steps)] for width in PAPER_WIDTHS for s in range(0, steps, width // 4)]
    return torch.tensor(windows)


def whole_windows(steps: int) -> Tensor:
    """The same without the slivers at the end: each width that fits, and the narrowest in any case."""
    widths = [width for width in PAPER_WIDTHS if width <= steps] or [steps]
    starts = ((w, min(s, steps - w)) for w in widths for s in range(0, steps, max(1, w // 4)))
    return torch.tensor([[s, s + width] for width, s in dict.fromkeys(starts)])


def resampled(steps: Steps, per_second: float) -> Steps:
    """The paper's widths are in steps, so this rate sets their length in seconds."""
    count = max(1, min(PAPER_STEPS, round(per_second * float(steps.each().diff().sum()))))
    rows = torch.cat([steps.vectors, steps.change[:, None]], dim=1).T[None]
    rows = F.interpolate(rows, count, mode="linear" if count > len(steps) else "area")[0].T
    edges_s = F.interpolate(steps.edges_s[None, None], count + 1, mode="linear", align_corners=True)[0, 0]
    return Steps(rows[:, :-1], rows[:, -1], edges_s)


def downsampled(steps: Steps, most: int = PAPER_STEPS) -> Steps:
    if len(steps) <= most:
        return steps
    kept = torch.linspace(0, len(steps), most + 1).long()
    return Steps(steps.vectors[kept[:-1]], steps.change[kept[:-1]], steps.edges_s[kept], steps.each()[kept[1:] - 1, 1])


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


def standing_out(values: Tensor, windows: Tensor) -> Tensor:
    """High for a window that is high throughout and falls off at both ends, however short: [n] to [T]."""
    first, end = windows.unbind(-1)
    running, padded = F.pad(values.cumsum(0), (1, 0)), F.pad(values, (1, 1), value=float(values.mean()))
    lowest = -window_max(-values[None, :, None], windows[None])[0, :, 0]
    return 2 * (running[end] - running[first]) / (end - first) + lowest - torch.maximum(padded[first], padded[end + 1])


def shortlist(steps: Steps, thing: Tensor, landmark: Tensor) -> Tensor:
    """The whole clip, separate places that fit the thing or its landmark, and the best distinct windows by contrast.

    Edges at cuts are preferred. `landmark` is zeros if there is none.
    """
    n = len(steps)
    sharpness = novelty(steps)
    sharpness[0] = sharpness[n] = sharpness.max()
    cuts = sharpness.topk(min(n + 1, 4 + n // 4, 100)).indices.sort().values
    windows = torch.cat([scaled_windows(n), torch.combinations(cuts)])
    at_cuts, widths = sharpness[windows].mean(1) / sharpness.max().clamp(min=1e-6), windows[:, 1] - windows[:, 0]

    def best(scores: Tensor, max_iou: float, count: int, nested: bool = False) -> Tensor:
        priority = scores + CUT_BONUS * scores.max().clamp(min=1e-6) * at_cuts
        likely = priority.topk(min(len(windows), 40 * SHORTLIST if nested else 12 * count)).indices
        return likely[distinct_best(windows[likely], priority[likely], max_iou, count, nested)]

    def places(query: Tensor, count: int) -> list[Tensor]:
        centred = (steps.vectors - steps.vectors.mean(0)) @ query
        apart = standing_out(centred, windows) * widths.clamp(max=5).sqrt()
        return [
            best(apart, 0.3, count, nested=True),
            best(apart, 0.7, 2 * count),
            best(contrast(centred, windows), 0.6, count),
        ]

    chosen = [widths.argmax()[None], *places(thing, PLACES), *(places(landmark, PLACES // 2) if landmark.any() else ())]
    chosen.append(best(contrast(steps.vectors @ thing, windows), 0.8, SHORTLIST))
    return torch.tensor(list(dict.fromkeys(map(tuple, windows[torch.cat(chosen)].tolist())))[:SHORTLIST])
