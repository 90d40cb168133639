from dataclasses import dataclass

from grounding.encoders.cache import FeatureCache
from grounding.encoders.owlvit import OwlVit
from grounding.encoders.runtime import Runtime
from grounding.encoders.siglip import Siglip


@dataclass(frozen=True)
class EncoderNames:
    siglip: str = "google/siglip-base-patch16-224"
    owlvit: str = "google/owlvit-base-patch32"


class Encoders:
    """Both encoders, loaded on first use, and their cache. `exact` means float32 and every second of a clip."""

    def __init__(
        self,
        names: EncoderNames | None = None,
        cache: FeatureCache | None = None,
        exact: bool = False,
        runtime: Runtime | None = None,
    ) -> None:
        self.names, self.cache, self.exact = names or EncoderNames(), cache or FeatureCache(), exact
        self.runtime = runtime or Runtime.best(exact)
        self.siglip = Siglip(self.names.siglip, self.runtime)
        self.owlvit = OwlVit(self.names.owlvit, self.runtime)
