"""ZeroGPU lends a GPU for the length of one call, in a fork, and takes seconds to do so.

So only large batches of pictures go there. Tensors come back on the CPU, and this process writes the cache.
"""

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import gradio as gr
import numpy as np
import torch

from grounding.encoders.owlvit import OwlVit
from grounding.encoders.runtime import Runtime
from grounding.encoders.siglip import Siglip
from grounding.features.encoders import Encoders

SECONDS_PER_CALL = 15
REST_PER_WASTED_S = 20  # a spent quota is refused at once, but a wait for a free GPU lasts a minute

Encode = Callable[..., Iterator[Any]]  # of pictures, and any options


def send_large_batches_to(device: str, encoders: Encoders) -> None:
    runtime, lender = Runtime(torch.device(device), torch.float32), Lender()
    siglip, owlvit = Siglip(encoders.siglip.settings, runtime), OwlVit(encoders.owlvit.settings, runtime)
    siglip.pictures, owlvit.detector  # noqa: B018 (ZeroGPU must see the weights before the app starts)
    encoders.siglip.embed_each = lender.routed(encoders.siglip.embed_each, siglip.embed_each, 24, 256)  # type: ignore[method-assign]
    encoders.owlvit.detect_each = lender.routed(encoders.owlvit.detect_each, owlvit.detect_each, 6, 24)  # type: ignore[method-assign]


class Lender:
    """After a refusal, all work stays on the CPU for a while."""

    def __init__(self) -> None:
        self.resting_until = 0.0

    def routed(self, on_cpu: Encode, on_gpu: Encode, fewest: int, most: int) -> Encode:
        import spaces  # every Space has it, and nothing else needs it

        @spaces.GPU(duration=SECONDS_PER_CALL)
        def borrowed(batch: list[np.ndarray], *options: object) -> list[Any]:
            return list(on_gpu(batch, *options))

        def encoded(batch: list[np.ndarray], *options: object) -> Iterable[Any]:
            if len(batch) >= fewest:
                asked = time.monotonic()
                try:
                    return borrowed(batch, *options)
                except gr.Error:
                    self.resting_until = time.monotonic() + REST_PER_WASTED_S * (time.monotonic() - asked)
            return on_cpu(batch, *options)

        def encode(pictures: Iterable[np.ndarray], *options: object) -> Iterator[Any]:
            remaining = iter(pictures)
            while batch := list(islice(remaining, most if time.monotonic() >= self.resting_until else 2)):
                yield from encoded(batch, *options)

        return encode
