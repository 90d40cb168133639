"""Before training: choose the rows, and put their features on disk."""

import hashlib
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tqdm import tqdm

from grounding.core.errors import GroundingError, SetupError
from grounding.core.extents import checked_segment, spread_times
from grounding.core.files import content_digest
from grounding.core.tasks import Task
from grounding.data.rows import Row
from grounding.encoders.runtime import batches
from grounding.features.sources import Source
from grounding.models.config import ModelConfig
from grounding.proposals.regions import region_pair
from grounding.train import processes
from grounding.train.objects import training_phrases
from grounding.train.recipe import Recipe


def chosen_rows(task: Task, rows: Sequence[Row], recipe: Recipe) -> list[Row]:
    files = set(list(dict.fromkeys(row.media for row in rows))[: recipe.max_media or None])
    seen: Counter[Path] = Counter()
    chosen = []
    for row in rows:
        seen[row.media] += 1
        if row.media in files and seen[row.media] <= (recipe.max_sentences or len(rows)):
            chosen.append(row)
    usable = [row for row in chosen if task != "objects" or training_phrases(row, recipe.classes)]
    if len(usable) < len(chosen):
        processes.say(f"Skipped {len(chosen) - len(usable)} of {len(chosen)} sentences that name no object.")
    return usable


def encode_rows(task: Task, rows: list[Row], source: Source, recipe: Recipe) -> tuple[list[Row], int]:
    """Fills the cache, each process its share of the files. Returns the usable rows and the features' width."""
    by_file: dict[Path, list[Row]] = {}
    for row in rows:
        by_file.setdefault(row.media, []).append(row)
    share = list(by_file.values())[processes.rank() :: processes.count()]
    quiet = processes.rank() > 0
    for batch in tqdm(
        list(batches((row.sentence for group in share for row in group), 64)), "Sentences", disable=quiet
    ):
        (source.readings if task == "region" else source.sentences)(batch)
    outcomes = {
        group[0].media: _encode_file(task, group, source, recipe) for group in tqdm(share, "Media", disable=quiet)
    }
    outcomes = {media: outcome for each in processes.gathered(outcomes) for media, outcome in each.items()}
    for media, outcome in outcomes.items():
        if outcome.unreadable:
            processes.say(f"{by_file[media][0].origin}: {media.name}: {outcome.unreadable}")
        for row, problem in outcome.bad_rows.items():
            processes.say(f"{row.origin}: {problem} Skipped this row.")
    if unreadable := sum(bool(outcome.unreadable) for outcome in outcomes.values()):
        processes.say(f"Skipped {unreadable} of {len(by_file)} media files that could not be read.")
    usable = [row for row in rows if outcomes[row.media].width and row not in outcomes[row.media].bad_rows]
    widths = {outcomes[row.media].width: row.media for row in usable}
    if len({row.media for row in usable}) < 2:
        raise GroundingError("Training needs at least two media files that can be read: each is the other's negative.")
    if len(widths) > 1:
        raise GroundingError(
            f"The features differ in width: {', '.join(f'{w} for {m.stem}' for w, m in widths.items())}."
        )
    return usable, next(iter(widths))


@dataclass(frozen=True)
class _Outcome:
    width: int = 0  # of the file's features
    unreadable: str = ""
    bad_rows: dict[Row, str] = field(default_factory=dict)


def _encode_file(task: Task, rows: list[Row], source: Source, recipe: Recipe) -> _Outcome:
    try:
        if task == "region":
            photo = source.photo(rows[0].media)
            for row in rows:
                region_pair(photo, row.sentence, source, ModelConfig(task, source.settings))
            return _Outcome(photo.boxes.vectors.shape[1])
        clip, segments, bad_rows = source.clip(rows[0].media), set(), {}
        for row in rows:
            try:
                segments.add(checked_segment(row.segment, clip.duration_s))
            except GroundingError as error:
                bad_rows[row] = str(error)
        if task == "moment":
            return _Outcome(clip.steps().vectors.shape[1], bad_rows=bad_rows)
        times_s = sorted({time_s for segment in segments for time_s in spread_times(segment, recipe.frames)})
        return _Outcome(max((boxes.vectors.shape[1] for boxes in clip.boxes_at(times_s)), default=0), bad_rows=bad_rows)
    except SetupError:
        raise
    except GroundingError as error:
        return _Outcome(unreadable=str(error))


def data_digest(rows: Sequence[Row], source: Source) -> str:
    """The same for the same pairs, wherever their files lie and whatever they are called."""
    files = list(dict.fromkeys(file for row in rows for file in source.files_behind(row.media)))
    share = files[processes.rank() :: processes.count()]
    digests = {file: content_digest(file) for file in share if os.path.isfile(file) and os.access(file, os.R_OK)}
    digests = {file: digest for each in processes.gathered(digests) for file, digest in each.items()}
    pairs = [([digests.get(f) for f in source.files_behind(r.media)], r.sentence, r.phrases, r.segment) for r in rows]
    return hashlib.sha256(ascii(pairs).encode()).hexdigest()
