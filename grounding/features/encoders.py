from functools import lru_cache
from pathlib import Path

from grounding.core.cues import CUES, EVENT_CUES
from grounding.core.files import bundled
from grounding.encoders import threads
from grounding.encoders.owlvit import OwlVit
from grounding.encoders.reader import TrainedReader
from grounding.encoders.runtime import Runtime
from grounding.encoders.settings import EncoderSettings
from grounding.encoders.siglip import Siglip
from grounding.features.cache import FeatureCache


class Encoders:
    """The encoders, loaded on first use, and their cache. `exact` means float32 and every second of a clip."""

    def __init__(self, settings: EncoderSettings | None = None, cache: Path | None = None, exact: bool = False) -> None:
        self.settings, self.cache, self.exact = settings or EncoderSettings(), FeatureCache(cache), exact
        self.siglip = _shared_siglip(self.settings.siglip, Runtime.best(exact))
        self.owlvit = _shared_owlvit(self.settings.owlvit, Runtime.best(exact))
        self.photo_reader, self.clip_reader = _shared_readers()

    def load(self) -> None:
        """Now, and not while a visitor waits."""
        threads.pool()
        self.siglip.pictures, self.siglip.text, self.owlvit.detector, self.owlvit.text  # noqa: B018
        self.photo_reader.loaded, self.clip_reader.loaded  # noqa: B018


# Checkpoints that name the same encoder share one copy of its weights.
_shared_siglip, _shared_owlvit = lru_cache(Siglip), lru_cache(OwlVit)


@lru_cache
def _shared_readers() -> tuple[TrainedReader, TrainedReader]:
    folder = bundled("checkpoints")
    return TrainedReader(folder / "photo-reader.safetensors", CUES), TrainedReader(
        folder / "clip-reader.safetensors", EVENT_CUES
    )
