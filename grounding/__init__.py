"""When and where a sentence applies in a clip or a photo, and why. Start with `Grounder`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from grounding.core.errors import GroundingError

if TYPE_CHECKING:
    from grounding.answers.grounder import Grounder
    from grounding.explain.options import Explain

__all__ = ["Explain", "Grounder", "GroundingError"]


def __getattr__(name: str) -> Any:
    # On demand, because `--help` and the decoder processes import this package and must not wait for torch.
    if name in __all__:
        return getattr(import_module("grounding.answers.grounder"), name)
    raise AttributeError(f"module 'grounding' has no attribute {name!r}")
