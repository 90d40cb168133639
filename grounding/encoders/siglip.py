"""SigLIP: frames, crops and sentences as unit vectors in one space."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.encoders.runtime import Arrays, Runtime, batches, even_pieces
from grounding.encoders.settings import SiglipSettings


class Siglip:
    def __init__(self, settings: SiglipSettings, runtime: Runtime) -> None:
        self.settings, self.runtime = settings, runtime
        self.text_key, self.picture_key = (settings, runtime.dtype), (settings, str(runtime))

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        return self.runtime.load("SiglipModel", self.settings.name)

    def embed_each(self, pictures: Iterable[np.ndarray]) -> Iterator[Tensor]:
        for batch in batches(pictures, 2 if self.runtime.device.type == "cpu" else 64):
            yield from self.embed_pictures(torch.from_numpy(np.stack(batch)))

    @torch.no_grad()
    def embed_pictures(self, pixels: Tensor) -> Tensor:
        """uint8 [B, side, side, 3] to [B, D]."""
        tower = self.loaded[0].vision_model
        inputs = self.runtime.normalised(pixels, self.settings.mean, self.settings.std)
        pooled = tower(inputs, interpolate_pos_encoding=pixels.shape[1] != tower.config.image_size).pooler_output
        return F.normalize(pooled.float(), dim=-1).half().cpu()

    @torch.no_grad()
    def embed_sentences(self, sentences: Sequence[tuple[str, ...]]) -> Iterator[Arrays]:
        """A unit `sentence` [D] for each list of words."""
        (model, tokenizer), length = self.loaded, self.settings.text_tokens
        for batch in batches(sentences, 16):
            pieces = [even_pieces([t for word in self._tokens(words) for t in word], length - 1) for words in batch]
            ids = [p + [tokenizer.eos_token_id] * (length - len(p)) for each in pieces for p in each]
            pooled = model.text_model(torch.tensor(ids, device=self.runtime.device)).pooler_output.float()
            for parts in pooled.split([len(each) for each in pieces]):
                yield {"sentence": F.normalize(F.normalize(parts, dim=-1).mean(0), dim=-1).half().cpu()}

    @torch.no_grad()
    def embed_words(self, words: Sequence[str]) -> Iterator[Arrays]:
        """A unit `word` [D] for each, from the token table, which stands for GloVe."""
        model, tokenizer = self.loaded
        table = model.text_model.embeddings.token_embedding.weight
        for tokens in self._tokens(words):
            yield {"word": F.normalize(table[tokens or [tokenizer.unk_token_id]].float().mean(0), dim=-1).half().cpu()}

    def _tokens(self, words: Sequence[str]) -> list[list[int]]:
        return self.loaded[1](list(words), add_special_tokens=False).input_ids
