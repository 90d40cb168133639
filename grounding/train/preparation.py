"""Before training: choose the rows, and put their features on disk."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tqdm import tqdm

from grounding.data.rows import Row
from grounding.encoders.runtime import batches
from grounding.errors import GroundingError
from grounding.features.sources import Source
from grounding.models.config import ModelConfig
from grounding.models.ign import region_pair
from grounding.names import Task
from grounding.tracking import checked_segment, spread_times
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
        source.sentences(batch)
    if task != "moment":
        source.queries(["a thing"])  # a failed download must stop the run here, and not pass for unreadable files
    outcomes = {
        group[0].media: _encode_file(task, group, source, recipe) for group in tqdm(share, "Media", disable=quiet)
    }
    outcomes = {media: outcome for each in processes.gathered(outcomes) for media, outcome in each.items()}
    failed = {media: problem for media, problem in outcomes.items() if isinstance(problem, str)}
    for media, problem in failed.items():
        processes.say(f"{by_file[media][0].origin}: {media.name}: {problem}")
    if failed:
        processes.say(f"Skipped {len(failed)} of {len(by_file)} media files that could not be read.")
    widths = {width: media for media, width in outcomes.items() if isinstance(width, int)}
    if len(by_file) - len(failed) < 2:
        raise GroundingError("Training needs at least two media files that can be read: each is the other's negative.")
    if len(widths) > 1:
        raise GroundingError(
            f"The features differ in width: {', '.join(f'{w} for {m.stem}' for w, m in widths.items())}."
        )
    return [row for row in rows if row.media not in failed], next(iter(widths))


def _encode_file(task: Task, rows: list[Row], source: Source, recipe: Recipe) -> int | str:
    """The width of the file's features, or why it cannot be read."""
    try:
        if task == "moment":
            clip = source.clip(rows[0].media)
            for row in rows:
                checked_segment(row.segment, clip.duration_s)
            return clip.steps().vectors.shape[1]
        if task == "region":
            photo = source.photo(rows[0].media)
            for row in rows:
                region_pair(photo, row.sentence, source, ModelConfig(task, source.names))
            return photo.boxes.vectors.shape[1]
        clip = source.clip(rows[0].media)
        segments = {checked_segment(row.segment, clip.duration_s) for row in rows}
        times_s = sorted({time_s for segment in segments for time_s in spread_times(segment, recipe.frames)})
        return max(boxes.vectors.shape[1] for boxes in clip.boxes_at(times_s))
    except GroundingError as error:
        return str(error)
