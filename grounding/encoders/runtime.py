"""Where the frozen encoders run, in which precision, and how they are fetched."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypeVar

import torch
from torch import Tensor

from grounding.core.errors import SetupError
from grounding.encoders import int8

T = TypeVar("T")
Arrays = dict[str, Tensor]  # what an encoder gives for one input


@dataclass(frozen=True)
class Runtime:
    device: torch.device
    dtype: torch.dtype
    int8: bool = False  # for the layers of the picture towers, where nearly all of the time goes

    def __str__(self) -> str:
        return f"{self.dtype} and int8 with weights up to {int8.largest_weight()}" if self.int8 else str(self.dtype)

    @property
    def outer_dtype(self) -> torch.dtype:
        """Before and after int8 layers. 16 bits there would save little time, and nearly double the error."""
        return torch.float32 if self.int8 else self.dtype

    @staticmethod
    def best(exact: bool = False) -> "Runtime":
        """The cheapest arithmetic that the hardware has, or float32 if `exact`."""
        # On ZeroGPU, CUDA is said to be there but works only inside the calls that ui/zero_gpu.py makes.
        if torch.cuda.is_available() and not os.environ.get("SPACES_ZERO_GPU"):
            return Runtime(torch.device("cuda"), torch.float32 if exact else torch.float16)
        dtype = None if exact else int8.working_dtype()
        return Runtime(torch.device("cpu"), dtype or torch.float32, int8=dtype is not None)

    def load(self, model_class: str, name: str) -> tuple[Any, Any]:
        """A transformers model and its tokenizer. They download on first use."""
        import transformers  # seconds to import, and not needed when every feature is cached

        transformers.logging.set_verbosity_error()
        try:
            model = getattr(transformers, model_class).from_pretrained(
                name, dtype=self.outer_dtype, use_safetensors=True
            )
            tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise SetupError(
                f"The encoder {name} could not be downloaded. Check the connection to huggingface.co and the free "
                f"disk space, then try again; or run `hf download {name}` elsewhere and point HF_HOME at a copy."
            ) from error
        if self.int8:
            tower = model.base_model.vision_model
            tower.encoder = int8.Int8Encoder(tower.encoder, self.dtype)
            model.base_model.text_model.to(self.dtype)
            for parameter in model.parameters():  # any one left in the mapped file would keep all of it in memory
                parameter.data = parameter.data.clone()
        # Not requires_grad_(False): with it, torch copies the weights of SigLIP's pooling head once for each patch.
        return model.to(self.device).eval(), tokenizer

    def normalised(self, pixels: Tensor, mean: tuple[float, ...], std: tuple[float, ...]) -> Tensor:
        """uint8 [B, H, W, 3] to the encoder's [B, 3, H, W]."""
        planes = pixels.to(self.device).permute(0, 3, 1, 2).contiguous().float()
        centre, spread = (255 * planes.new_tensor(values)[:, None, None] for values in (mean, std))
        return planes.sub_(centre).div_(spread).to(self.outer_dtype)


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def even_pieces(tokens: list[int], most: int) -> list[list[int]]:
    """Splits a text that is too long for its encoder, so that every token is read."""
    pieces = max(1, -(-len(tokens) // most))
    return [tokens[len(tokens) * n // pieces : len(tokens) * (n + 1) // pieces] for n in range(pieces)]
