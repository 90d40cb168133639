"""The reader: a small pretrained text model, adapted to give each word its role and each sentence its cues."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from grounding.core.cues import CUES
from grounding.core.files import content_digest
from grounding.encoders.runtime import Arrays, Runtime, batches
from grounding.text.reading import Reading, Role, assembled

BASE = "sentence-transformers/all-MiniLM-L6-v2"
RANK = 16


class ReaderLogits(NamedTuple):
    roles: Tensor  # [B, tokens, roles]
    cues: Tensor  # [B, the sum of each cue's values + 1]: for each cue, "absent" and then its values


CUE_WIDTHS = [len(values) + 1 for values in CUES.values()]


class LowRank(nn.Module):
    """A frozen linear layer W as W + B A, of which training changes only the narrow A and B (LoRA)."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.layer = layer
        self.down = nn.Parameter(torch.randn(layer.in_features, RANK) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(RANK, layer.out_features))

    def forward(self, x: Tensor) -> Tensor:
        return self.layer(x) + x @ self.down @ self.up


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.text, self.tokenizer = Runtime(torch.device("cpu"), torch.float32).load("BertModel", BASE)
        self.text.requires_grad_(False)
        self.text.set_attn_implementation("eager")  # the fused kind is slow to train in bfloat16
        for name, layer in list(self.text.encoder.named_modules()):
            if isinstance(layer, nn.Linear):
                self.text.encoder.set_submodule(name, LowRank(layer))
        width = self.text.config.hidden_size
        self.roles, self.cues = nn.Linear(width, len(Role)), nn.Linear(2 * width, sum(CUE_WIDTHS))

    def forward(self, sentences: Sequence[Sequence[str]]) -> ReaderLogits:
        pieces = self.tokenizer(
            [list(tokens) for tokens in sentences], is_split_into_words=True, padding=True, truncation=True
        )
        first_pieces = [_first_pieces(pieces.word_ids(n), max(map(len, sentences))) for n in range(len(sentences))]
        ids, mask, firsts = (
            torch.tensor(each, device=self.cues.weight.device)
            for each in (pieces.input_ids, pieces.attention_mask, first_pieces)
        )
        states = self.text(ids, mask).last_hidden_state
        pooled = torch.cat([states[:, 0], states.masked_fill(mask[..., None] == 0, -1e4).amax(1)], dim=-1)
        return ReaderLogits(self.roles(states.take_along_dim(firsts[..., None], 1)), self.cues(pooled))


def _first_pieces(token_of_piece: list[int | None], tokens: int) -> list[int]:
    first = {token: piece for piece, token in reversed(list(enumerate(token_of_piece)))}
    return [first.get(token, 0) for token in range(tokens)]


class TrainedReader:
    """Loaded on first use."""

    def __init__(self, weights: Path) -> None:
        self.weights, self.key = weights, (BASE, content_digest(weights))

    @cached_property
    def loaded(self) -> Reader:
        with torch.random.fork_rng(devices=[]):
            reader = Reader()
        reader.load_state_dict({**reader.state_dict(), **load_file(self.weights)})
        return reader.eval()

    @torch.no_grad()
    def read_each(self, sentences: Sequence[tuple[str, ...]]) -> Iterator[Arrays]:
        """For each list of tokens: the number of each one's role, and of each cue's value, 0 for absent."""
        for batch in batches(sentences, 64):
            logits = self.loaded(batch)
            cues = torch.stack([each.argmax(-1) for each in logits.cues.split(CUE_WIDTHS, -1)], dim=-1)
            for tokens, roles, values in zip(batch, logits.roles.argmax(-1), cues, strict=True):
                yield {"roles": roles[: len(tokens)], "cues": values}


def as_reading(tokens: Sequence[str], arrays: Arrays) -> Reading:
    cues = {name: (None, *values)[n] for (name, values), n in zip(CUES.items(), arrays["cues"].tolist(), strict=True)}
    return assembled(tokens, [list(Role)[n] for n in arrays["roles"].tolist()], cues)
