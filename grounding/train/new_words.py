"""Nouns that the frozen encoders do not know, learnt from which files are said to show them.

Each file is a bag of boxes or of seconds, and its best one counts: multiple-instance learning at its plainest.
"""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from grounding.core.extents import checked_segment, spread_times
from grounding.core.tasks import Task
from grounding.core.trees import batched
from grounding.data.rows import Row
from grounding.features.boxes import Boxes
from grounding.features.sources import Source
from grounding.models.building import Model, device_of
from grounding.models.priors.glossary import Glossary
from grounding.proposals.regions import PICTURED
from grounding.text.phrases import common_nouns, noun_phrases, singular
from grounding.text.words import mentions, words_of
from grounding.train.recipe import Recipe

FEWEST_FILES, MOST_FILES = 5, 40  # with the noun, and as many again without
MOST_TRIED = 100  # nouns, the commonest first
KNOWN_FROM, LEARNT_FROM = 0.8, 0.9  # the chance that a file with the noun outscores one without
THINGS = 40  # of each picture's boxes: those most like any common thing
STEPS, STEP_SIZE, PRICE = 60, 0.003, 2.0
SIMILARITY_LEAD = 0.08  # of SigLIP's cosine, for a picture of what a text names


class Entry(NamedTuple):
    word: str
    query: Tensor | float  # what is added to OWL-ViT's vectors
    sentence: Tensor  # and to SigLIP's


class Bag(NamedTuple):
    instances: Boxes
    picture_of: Callable[[int], Tensor]  # SigLIP's vector of one of them


def new_words(task: Task, rows: Sequence[Row], source: Source, recipe: Recipe) -> Iterator[Entry]:
    """A noun is kept only if what is learnt on some files finds it in others, where the encoders did not."""
    by_file: dict[Path, list[Row]] = defaultdict(list)
    files_of: dict[str, dict[Path, Row]] = defaultdict(dict)
    for row in rows:
        by_file[row.media].append(row)
        for phrase in row.phrases or noun_phrases(row.sentence):
            files_of[singular(words_of(phrase)[-1])].setdefault(row.media, row)
    random, bags = Random(recipe.seed), dict[Row, Bag]()
    things = source.queries(common_nouns()) if task != "moment" else torch.zeros(0)
    for word in sorted(files_of, key=lambda word: -len(files_of[word]))[:MOST_TRIED]:
        others = [own[0] for own in by_file.values() if not any(mentions(row.sentence, word) for row in own)]
        if min(len(files_of[word]), len(others)) < FEWEST_FILES:
            continue
        having, others = (
            random.sample(each, min(len(each), MOST_FILES)) for each in ([*files_of[word].values()], others)
        )
        bags = {row: bags.get(row) or _bag(task, row, source, things, recipe) for row in (*having, *others)}
        stacked, has = batched([bag.instances for bag in bags.values()]), torch.arange(len(bags)) < len(having)
        [start] = (source.sentences if task == "moment" else source.queries)([PICTURED.format(word)])
        if _separation(_logits(stacked, start).amax(1), has) >= KNOWN_FROM or not _is_learnable(stacked, has, start):
            continue
        offset = _fitted(stacked, has, start)
        if task == "moment":
            yield Entry(word, 0, offset)
            continue
        chosen = _logits(stacked, start + offset).argmax(1).tolist()
        pictures = torch.stack([bag.picture_of(number) for bag, number in zip(bags.values(), chosen, strict=True)])
        apart = pictures[has].mean(0) - pictures[~has].mean(0)
        yield Entry(word, offset, SIMILARITY_LEAD * apart / apart.square().sum())


def _bag(task: Task, row: Row, source: Source, things: Tensor, recipe: Recipe) -> Bag:
    def likely(boxes: Boxes) -> Tensor:
        return boxes.logits(things).amax(0).topk(THINGS).indices

    if task == "region":
        photo = source.photo(row.media)
        kept = likely(photo.boxes)
        return Bag(photo.boxes.only(kept), lambda number: source.photo(row.media).crops([int(kept[number])])[0])
    clip = source.clip(row.media)
    if task == "moment":  # as boxes, on the scale of OWL-ViT's logits
        vectors = clip.steps(segment=row.segment).vectors
        vectors = F.adaptive_avg_pool1d(vectors.T, min(THINGS, 1 + len(vectors) // 8)).T
        ones = torch.ones(len(vectors))
        return Bag(Boxes(torch.zeros(len(vectors), 4), vectors, -0.1 * ones, 60 * ones), vectors.__getitem__)
    times_s = spread_times(checked_segment(row.segment, clip.duration_s), recipe.frames)
    joined = Boxes(*map(torch.cat, zip(*(boxes.only(likely(boxes)) for boxes in clip.boxes_at(times_s)), strict=True)))
    return Bag(joined, lambda number: clip.crop_at(times_s[number // THINGS], joined.boxes_xyxy[number].tolist()))


def _logits(bags: Boxes, query: Tensor) -> Tensor:
    """[files, instances], where 0 is the usual threshold."""
    return ((bags.vectors @ query + bags.shift) * bags.scale + 2).masked_fill(bags.scale == 0, -1e4)


def _fitted(bags: Boxes, has: Tensor, start: Tensor) -> Tensor:
    offset = torch.zeros_like(start, requires_grad=True)
    optimiser = torch.optim.Adam([offset], STEP_SIZE)
    for _ in range(STEPS):
        optimiser.zero_grad()
        logits = _logits(bags, start + offset)
        best = (logits.softmax(1).detach() * logits).sum(1)
        loss = F.softplus(-best[has]).mean() + F.softplus(logits[~has].amax(1) + 2).mean()
        (loss + PRICE * offset.square().sum()).backward()
        optimiser.step()
    return offset.detach()


def _is_learnable(bags: Boxes, has: Tensor, start: Tensor) -> bool:
    folds, scores = torch.arange(len(has)) % 3, []
    for held in (folds == fold for fold in range(3)):
        offset = _fitted(bags.only(~held), has[~held], start)
        scores.append(_separation(_logits(bags.only(held), start + offset).amax(1), has[held]))
    return sum(scores) / len(scores) >= LEARNT_FROM


def _separation(scores: Tensor, has: Tensor) -> float:
    return float((scores[has, None] > scores[~has]).float().mean())


def with_entries(model: Model, entries: Sequence[Entry]) -> Model:
    """A copy whose glossary has them too. Two entries for one word add up."""
    longer = copy.deepcopy(model)
    longer.config = replace(model.config, glossary=(*model.config.glossary, *(entry.word for entry in entries)))
    longer.glossary, known = Glossary(longer.config), len(model.glossary.words)
    longer.glossary.queries[:known], longer.glossary.sentences[:known] = (
        model.glossary.queries,
        model.glossary.sentences,
    )
    for row, entry in enumerate(entries, known):
        longer.glossary.queries[row], longer.glossary.sentences[row] = entry.query, entry.sentence
    return longer.to(device_of(model))
