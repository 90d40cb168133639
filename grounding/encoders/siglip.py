"""SigLIP: frames, crops and sentences as unit vectors in one space."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.encoders.cache import Arrays
from grounding.encoders.runtime import Runtime, batches, even_pieces

FRAME_SIDE = 224
TEXT_TOKENS = 64  # it pools the last position, so text is always padded to this length


class Siglip:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self.name, self.runtime = name, runtime
        self.text_settings, self.picture_settings = f"{name}|{runtime.dtype}", f"{name}|{runtime}"
        self.batch_size = 2 if runtime.device.type == "cpu" else 64

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        return self.runtime.load("SiglipModel", self.name)

    @torch.no_grad()
    def embed_pictures(self, pixels: Tensor) -> Tensor:
        """uint8 [B, side, side, 3] to [B, D]."""
        model, _ = self.loaded
        inputs = self.runtime.normalised(pixels, (0.5,), (0.5,))
        pooled = model.vision_model(inputs, interpolate_pos_encoding=pixels.shape[1] != FRAME_SIDE).pooler_output
        return F.normalize(pooled.float(), dim=-1).half().cpu()

    @torch.no_grad()
    def embed_sentences(self, sentences: Sequence[tuple[str, ...]]) -> Iterator[Arrays]:
        """For each list of N words: `sentence` [D], and `words` [N, D] from the token table, which stands for GloVe."""
        model, tokenizer = self.loaded
        table = model.text_model.embeddings.token_embedding.weight
        for batch in batches(sentences, 16):
            word_tokens = [tokenizer(list(words), add_special_tokens=False).input_ids for words in batch]
            pieces = [even_pieces([t for word in words for t in word], TEXT_TOKENS - 1) for words in word_tokens]
            ids = [p + [tokenizer.eos_token_id] * (TEXT_TOKENS - len(p)) for each in pieces for p in each]
            pooled = model.text_model(torch.tensor(ids, device=table.device)).pooler_output.float()
            for words, parts in zip(word_tokens, pooled.split([len(each) for each in pieces]), strict=True):
                vectors = torch.stack([table[word or [tokenizer.unk_token_id]].float().mean(0) for word in words])
                yield {
                    "sentence": F.normalize(F.normalize(parts, dim=-1).mean(0), dim=-1).half().cpu(),
                    "words": F.normalize(vectors, dim=-1).half().cpu(),
                }
