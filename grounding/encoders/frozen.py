from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from grounding.encoders.cache import FeatureCache
from grounding.encoders.owlvit import OwlVit
from grounding.encoders.runtime import Runtime
from grounding.encoders.settings import OwlVitSettings, SiglipSettings
from grounding.encoders.siglip import Siglip


@dataclass(frozen=True)
class EncoderNames:
    siglip: str = SiglipSettings.name
    owlvit: str = OwlVitSettings.name


class Encoders:
    """Both encoders, loaded on first use, and their cache. `exact` means float32 and every second of a clip."""

    def __init__(self, names: EncoderNames | None = None, cache: Path | None = None, exact: bool = False) -> None:
        self.names, self.cache, self.exact = names or EncoderNames(), FeatureCache(cache), exact
        self.siglip = _shared_siglip(SiglipSettings(self.names.siglip), Runtime.best(exact))
        self.owlvit = _shared_owlvit(OwlVitSettings(self.names.owlvit), Runtime.best(exact))


# Checkpoints that name the same encoder share one copy of its weights.
_shared_siglip, _shared_owlvit = lru_cache(Siglip), lru_cache(OwlVit)
