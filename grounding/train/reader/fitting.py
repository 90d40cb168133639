from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import torch
from safetensors.torch import save as serialised
from torch import Tensor
from tqdm import trange

from grounding.core.cues import CUES, EVENT_CUES
from grounding.core.files import write_whole
from grounding.core.tasks import Task
from grounding.core.trees import batched
from grounding.data.rows import Row
from grounding.encoders.reader import Reader
from grounding.encoders.runtime import Runtime
from grounding.train.reader.examples import Example, clip_grammar_with, from_generated, from_real, grammar_with

CUES_OF = {"region": CUES, "moment": EVENT_CUES}
BATCH = 48
REAL_SHARE = 0.08
SORTED_TOGETHER = 8  # batches, so that each holds sentences of one length
LEARNING_RATE = 2e-3


def fit(task: Task, rows: Sequence[Row], steps: int, seed: int) -> Reader:
    torch.manual_seed(seed)
    runtime, batches = Runtime.best(), _batches(task, rows, Random(seed))
    reader = Reader(runtime.device, CUES_OF[task])
    optimiser = torch.optim.AdamW(reader.parameters(), LEARNING_RATE)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 100, 1 - step / max(1, steps))
    )
    for _ in (bar := trange(steps, mininterval=5)):
        with torch.autocast("cpu", enabled=runtime.dtype == torch.bfloat16):
            loss = batch_loss(reader, next(batches))
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(reader.parameters(), 1)
        optimiser.step()
        schedule.step()
        bar.set_postfix(loss=f"{loss.item():.3f}", refresh=False)
    return reader.eval()


def _batches(task: Task, rows: Sequence[Row], random: Random) -> Iterator[list[Example]]:
    grammar = clip_grammar_with(rows) if task == "moment" else grammar_with(rows)
    real = [example for row in rows if task == "region" and (example := from_real(row))]
    while True:
        examples = random.sample(real, min(len(real), round(REAL_SHARE * SORTED_TOGETHER * BATCH)))
        examples += [
            from_generated(grammar.draw(random), CUES_OF[task], random)
            for _ in range(SORTED_TOGETHER * BATCH - len(examples))
        ]
        examples.sort(key=lambda example: len(example.tokens))
        yield from (
            examples[first : first + BATCH] for first in random.sample(range(0, len(examples), BATCH), SORTED_TOGETHER)
        )


def batch_loss(reader: Reader, examples: Sequence[Example]) -> Tensor:
    logits = reader([example.tokens for example in examples])
    roles, cues = batched([(example.roles, example.cues) for example in examples], logits.cues.device)
    each_cue = zip(logits.cues.split(reader.cue_widths, -1), cues.split(reader.cue_widths, -1), strict=True)
    total = _surprise(logits.roles, roles)[roles.any(-1)].sum() + sum(_surprise(*cue).sum() for cue in each_cue)
    return total / len(examples)


def _surprise(logits: Tensor, right: Tensor) -> Tensor:
    """Minus the log of the chance given to the right answers, taken together."""
    logits = logits.float()
    return logits.logsumexp(-1) - logits.masked_fill(~right, -1e4).logsumexp(-1)


def save(reader: Reader, path: Path) -> None:
    learnt = {name: p.detach().half().cpu() for name, p in reader.named_parameters()}
    write_whole(path, serialised(learnt))
