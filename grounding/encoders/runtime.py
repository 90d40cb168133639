"""Where the frozen encoders run, in which precision, and how they are fetched."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import torch
from torch import Tensor

from grounding.errors import GroundingError

T = TypeVar("T")


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype

    @staticmethod
    def best(exact: bool = False) -> "Runtime":
        """16-bit arithmetic where the hardware has it, unless `exact`."""
        # On ZeroGPU, CUDA is said to be there but works only inside the calls that ui/zero_gpu.py makes.
        if torch.cuda.is_available() and not os.environ.get("SPACES_ZERO_GPU"):
            return Runtime(torch.device("cuda"), torch.float32 if exact else torch.float16)
        has_bfloat16 = torch.cpu._is_avx512_bf16_supported()
        return Runtime(torch.device("cpu"), torch.bfloat16 if has_bfloat16 and not exact else torch.float32)

    def load(self, model_class: str, name: str) -> tuple[Any, Any]:
        """A transformers model and its tokenizer. They download on first use."""
        import transformers  # seconds to import, and not needed when every feature is cached

        transformers.logging.set_verbosity_error()
        try:
            model = getattr(transformers, model_class).from_pretrained(name, dtype=self.dtype, use_safetensors=True)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise GroundingError(
                f"The encoder {name} could not be downloaded. Check the connection to huggingface.co and the free "
                f"disk space, then try again; or run `hf download {name}` elsewhere and point HF_HOME at a copy."
            ) from error
        return model.to(self.device).eval().requires_grad_(False), tokenizer

    def normalised(self, pixels: Tensor, mean: tuple[float, ...], std: tuple[float, ...]) -> Tensor:
        """uint8 [B, H, W, 3] to the encoder's [B, 3, H, W]."""
        scaled = pixels.to(self.device) / 255
        return ((scaled - scaled.new_tensor(mean)) / scaled.new_tensor(std)).permute(0, 3, 1, 2).to(self.dtype)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def even_pieces(tokens: list[int], most: int) -> list[list[int]]:
    """Splits a text that is too long for its encoder, so that every token is read."""
    pieces = max(1, -(-len(tokens) // most))
    return [tokens[len(tokens) * n // pieces : len(tokens) * (n + 1) // pieces] for n in range(pieces)]
