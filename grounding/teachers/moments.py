"""The best plain rule for moments: the sentence's contrast, less a price for an unusual length."""

from torch import Tensor

from grounding.features.steps import Steps
from grounding.proposals.windows import contrast, scaled_windows

USUAL_STEPS, LENGTH_PRICE = 10, 1.0


def ruled_windows(steps: Steps, sentence: Tensor) -> tuple[Tensor, Tensor]:
    """Windows [T, 2] and their scores [T]."""
    similarity, windows = steps.vectors @ sentence, scaled_windows(len(steps))
    odd_length = ((windows[:, 1] - windows[:, 0]) / USUAL_STEPS).log().square()
    return windows, contrast(similarity / (similarity.std(correction=0) + 1e-6), windows) - LENGTH_PRICE * odd_length
