"""OWL-ViT: 576 boxes for a picture, each with a vector that any later query can be scored against."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.encoders.runtime import Arrays, Runtime, batches, even_pieces
from grounding.encoders.settings import OwlVitSettings

DETECTION_WORK = 0.4  # of one picture, as `core.turns` counts it


class OwlVit:
    def __init__(self, settings: OwlVitSettings, runtime: Runtime) -> None:
        self.settings, self.runtime = settings, runtime
        self.text_key, self.picture_key = (settings, runtime.dtype), (settings, str(runtime))

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        model, tokenizer = self.runtime.load("OwlViTForObjectDetection", self.settings.name)
        # 16 bits would round boxes to several pixels, and the heads cost little
        model.box_head.float()
        model.class_head.float()
        model.owlvit.text_projection.float()
        model.box_bias = model.compute_box_bias(model.num_patches_height, model.num_patches_width)
        return model, tokenizer

    def detect_each(self, pictures: Iterable[np.ndarray]) -> Iterator[Arrays]:
        for batch in batches(pictures, 1 if self.runtime.device.type == "cpu" else 8):  # the first is shown soon
            found = self.detect(torch.from_numpy(np.stack(batch)))
            yield from ({name: array[n] for name, array in found.items()} for n in range(len(batch)))

    @torch.no_grad()
    def detect(self, pixels: Tensor) -> Arrays:
        """uint8 [B, 768, 768, 3] to `boxes_xyxy` [B, 576, 4] in 0..1, `vectors` [B, 576, D], `shift` and `scale`."""
        model, _ = self.loaded
        grid = model.image_embedder(self.runtime.normalised(pixels, self.settings.mean, self.settings.std))[0].float()
        patches, head = grid.flatten(1, 2), model.class_head
        centre, size = model.box_predictor(patches, grid).cpu().split(2, dim=-1)
        return {
            "boxes_xyxy": torch.cat([centre - size / 2, centre + size / 2], dim=-1).clamp(0, 1),
            "vectors": F.normalize(head.dense0(patches), dim=-1).half().cpu(),
            "shift": head.logit_shift(patches)[..., 0].cpu(),
            "scale": F.elu(head.logit_scale(patches))[..., 0].cpu() + 1,
        }

    @torch.no_grad()
    def embed_queries(self, texts: Sequence[str]) -> Iterator[Arrays]:
        """A unit `query` [D] for each text."""
        model, tokenizer = self.loaded
        for batch in batches(texts, 32):
            tokens = tokenizer(batch, add_special_tokens=False).input_ids
            pieces = [even_pieces(each, self.settings.text_tokens - 2) for each in tokens]
            rows = [torch.tensor([tokenizer.bos_token_id, *p, tokenizer.eos_token_id]) for each in pieces for p in each]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.runtime.device)
            pooled = model.owlvit.text_projection(model.owlvit.text_model(input_ids=ids).pooler_output.float())
            for parts in F.normalize(pooled, dim=-1).split([len(each) for each in pieces]):
                yield {"query": F.normalize(parts.mean(0), dim=-1).half().cpu()}
