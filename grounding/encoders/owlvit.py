"""OWL-ViT: 576 boxes for a picture, each with a vector that any later query can be scored against."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.encoders.cache import Arrays
from grounding.encoders.runtime import Runtime, batches, even_pieces

PICTURE_SIDE = 768
TEXT_TOKENS = 16
CLIP_MEAN = (0.48145466, 0.4578275, 0.40821073)
CLIP_STD = (0.26862954, 0.26130258, 0.27577711)


class OwlVit:
    def __init__(self, name: str, runtime: Runtime) -> None:
        self.name, self.runtime = name, runtime
        self.text_settings, self.picture_settings = f"{name}|{runtime.dtype}", f"{name}|{runtime}"
        self.batch_size = 1 if runtime.device.type == "cpu" else 8  # one, so that the first frame is shown soon

    @cached_property
    def loaded(self) -> tuple[Any, Any]:
        model, tokenizer = self.runtime.load("OwlViTForObjectDetection", self.name)
        # 16 bits would round boxes to several pixels, and the heads cost little
        model.box_head.float()
        model.class_head.float()
        model.owlvit.text_projection.float()
        model.box_bias = model.compute_box_bias(model.num_patches_height, model.num_patches_width)
        return model, tokenizer

    @torch.no_grad()
    def detect(self, pixels: Tensor) -> Arrays:
        """uint8 [B, 768, 768, 3] to `boxes_xyxy` [B, 576, 4] in 0..1, `vectors` [B, 576, D], `shift` and `scale`."""
        model, _ = self.loaded
        grid = model.image_embedder(self.runtime.normalised(pixels, CLIP_MEAN, CLIP_STD))[0].float()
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
            pieces = [even_pieces(each, TEXT_TOKENS - 2) for each in tokens]
            rows = [torch.tensor([tokenizer.bos_token_id, *p, tokenizer.eos_token_id]) for each in pieces for p in each]
            ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.runtime.device)
            pooled = model.owlvit.text_projection(model.owlvit.text_model(input_ids=ids).pooler_output.float())
            for parts in F.normalize(pooled, dim=-1).split([len(each) for each in pieces]):
                yield {"query": F.normalize(parts.mean(0), dim=-1).half().cpu()}
