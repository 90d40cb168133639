import torch
import torch.nn.functional as F
from torch import Tensor, nn


class Calibration(nn.Module):
    """A chance, such as that the thing is there at all: a logistic regression on a few of the network's outputs."""

    weights: Tensor
    bias: Tensor

    def __init__(self, weights: list[float], bias: float) -> None:
        super().__init__()
        self.register_buffer("weights", torch.tensor(weights, dtype=torch.float32))
        self.register_buffer("bias", torch.tensor(bias, dtype=torch.float32))

    def forward(self, evidence: Tensor) -> Tensor:
        """[..., E] to [...]."""
        return (evidence @ self.weights + self.bias).sigmoid()

    @property
    def is_fitted(self) -> bool:
        return bool(self.weights.any())

    def fit(self, matched: Tensor, mismatched: Tensor, prior: float) -> None:
        """Fits on evidence [n, E] of each kind, as if a share `prior` of all questions were about something in view."""
        evidence = torch.cat([matched, mismatched]).to(self.weights)
        mean, spread = evidence.mean(0), evidence.std(0).clamp(min=1e-3)
        fitted = evidence.new_zeros(len(mean) + 1, requires_grad=True)
        optimiser = torch.optim.LBFGS([fitted], max_iter=200, line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimiser.zero_grad()
            yes, no = ((evidence - mean) / spread @ fitted[:-1] + fitted[-1]).split([len(matched), len(mismatched)])
            value = prior * F.softplus(-yes).mean() + (1 - prior) * F.softplus(no).mean()
            value = value + fitted[:-1].square().sum() / (4 * len(evidence))
            value.backward()
            return value

        optimiser.step(loss)
        self.weights.copy_(fitted.detach()[:-1] / spread)
        self.bias.copy_(fitted.detach()[-1] - self.weights @ mean)
