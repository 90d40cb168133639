"""The Python API."""

import copy
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from grounding.answers import instances, tracks
from grounding.answers.arguments import (
    as_extents,
    as_numbers,
    as_options,
    as_path,
    as_phrases,
    as_segment,
    as_sentence,
    as_text,
)
from grounding.answers.moments import ClipCase
from grounding.answers.objects import Followed, context_times, phrases_to_ground, sampled_times
from grounding.answers.regions import PhotoCase
from grounding.core.errors import GroundingError
from grounding.core.extents import Box, Span, checked_segment
from grounding.core.files import bundled
from grounding.core.progress import Progress, silent
from grounding.core.tasks import TASKS, Task
from grounding.data.rows import Row
from grounding.encoders.runtime import Runtime
from grounding.explain.options import Explain
from grounding.features.cache import default_folder
from grounding.features.clips import Clip
from grounding.features.encoders import Encoders
from grounding.features.photos import Photo
from grounding.features.sources import EncodedSource, Source
from grounding.features.viewing import Watched
from grounding.models import storage
from grounding.models.building import Model
from grounding.models.priors.composed import ProposalModel
from grounding.render.notebook import as_png
from grounding.results.answers import Moment, MomentResult, ObjectsResult, RegionResult, Result

PathLike = str | os.PathLike[str]


class Grounder:
    """The three models. It keeps nothing of any upload, so one can serve many callers at once.

    `checkpoints` is a folder that `grounding.train` wrote; a model that it lacks is the bundled one.
    `exact` runs the encoders in float32 on every second of a clip.
    `stored` gives pre-extracted features to a checkpoint that was trained on them.
    """

    def __init__(
        self,
        checkpoints: PathLike | None = None,
        *,
        exact: bool = False,
        cache: PathLike | None = None,
        stored: Source | None = None,
    ) -> None:
        self.exact, self.cache, self.stored = exact, Path(cache or default_folder()), stored
        folder = Path(checkpoints or bundled("checkpoints"))
        self.own_tasks = own = [task for task in TASKS if os.path.exists(storage.path_in(folder, task))]
        if not own:
            names = ", ".join(storage.path_in(folder, task).name for task in TASKS)
            raise GroundingError(f"There is no checkpoint in {folder}. Give a folder with one of {names}.")
        paths = {task: storage.path_in(folder if task in own else bundled("checkpoints"), task) for task in TASKS}
        device = Runtime.best().device
        self.models: dict[Task, Any] = {
            task: storage.load(path, task)[0].to(device) for task, path in paths.items() if path.exists()
        }
        for task in ("moment", "region"):
            if not self.models[task].certainty.is_fitted:  # it was trained without labels
                fitted, _ = storage.load(storage.path_in(bundled("checkpoints"), task), task)
                assert isinstance(fitted, ProposalModel)
                own_signs = len(self.models[task].certainty.weights)  # stored features have fewer
                fitted.certainty.weights = fitted.certainty.weights[:own_signs]
                self.models[task].certainty = fitted.to(device).certainty

    def using(self, model: Model) -> "Grounder":
        """A copy that answers the model's task with it."""
        twin = copy.copy(self)
        twin.models = {**self.models, model.config.task: model.to(Runtime.best().device).eval()}
        return twin

    def encoders(self, task: Task) -> Encoders:
        settings = self.models[task].config.encoders
        if settings is None:
            raise GroundingError(
                f"The {task} checkpoint was trained on pre-extracted features, so it cannot open uploads. "
                "Score it with `python -m grounding.evaluate --features DIR --glove FILE`."
            )
        return Encoders(settings, self.cache, self.exact)

    def source(self, task: Task) -> Source:
        if self.stored and not self.models[task].config.encoders:
            return self.stored
        return EncodedSource(self.encoders(task), self.models[task].glossary)

    def _shares_detector(self, media: Clip | Photo, task: Task) -> bool:
        return media.encoders.owlvit is self.encoders(task).owlvit

    def clip(self, path: PathLike, progress: Progress = silent) -> Clip:
        """Encodes a clip, for any number of questions."""
        clip = Clip(as_path(path), self.encoders("moment"))
        clip.steps(progress)
        return clip

    def photo(self, path: PathLike) -> Photo:
        """Encodes a photo, for any number of questions."""
        return Photo(as_path(path), self.encoders("region"))

    def moment(
        self,
        clip: Clip | PathLike,
        sentence: str,
        *,
        segment: Span | None = None,
        cut: Sequence[Span] | None = None,
        explain: Explain | bool = False,
        progress: Progress = silent,
    ) -> MomentResult:
        """When the sentence applies, within `segment` if that is given, and as if the `cut` spans were not there."""
        [result] = self.moment_so_far(
            clip, sentence, segment=segment, cut=cut, explain=explain, progress=progress, early=False
        )
        return result

    def moment_so_far(
        self,
        clip: Clip | PathLike,
        sentence: str,
        *,
        segment: Span | None = None,
        cut: Sequence[Span] | None = None,
        explain: Explain | bool = False,
        progress: Progress = silent,
        early: bool = True,
    ) -> Iterator[MomentResult]:
        """`moment`, answered again as more of the clip is seen. Only the last result is explained."""
        model, source, path = self.models["moment"], self.source("moment"), _path(clip)
        sentence, segment, options = as_sentence(sentence), as_segment(segment), as_options(explain)
        cut, opened, best = as_extents(cut, "cut", 2), source.clip(path), list[Moment]()
        segment = segment and checked_segment(segment, opened.duration_s)
        if early:
            views = opened.steps_so_far(progress, segment, lambda: [(each.start, each.end) for each in best])
        else:
            views = iter([Watched(opened.steps(progress, segment), None)])
        for steps, seen_s in views:
            result = ClipCase(model, source, opened, steps, sentence, cut).result(
                path, None if seen_s else options, seen_s
            )
            best = result.moments
            yield result

    def region(
        self,
        photo: Photo | PathLike,
        sentence: str,
        *,
        hide: Sequence[Box] | None = None,
        explain: Explain | bool = False,
    ) -> RegionResult:
        """Which box of the photo the sentence refers to, with the boxes of `hide` painted grey."""
        model, source, path = self.models["region"], self.source("region"), _path(photo)
        sentence, hidden, options = as_sentence(sentence), as_extents(hide, "hide", 4), as_options(explain)
        opened = photo if isinstance(photo, Photo) and self._shares_detector(photo, "region") and not hidden else None
        return PhotoCase(model, source, path, sentence, hidden, opened).result(options)

    def objects(
        self,
        clip: Clip | PathLike,
        sentence: str,
        *,
        phrases: Sequence[str] | None = None,
        segment: Span | None = None,
        times: Sequence[float] | None = None,
        explain: bool = False,
        progress: Progress = silent,
    ) -> ObjectsResult:
        """Where each of the sentence's nouns, or each of `phrases`, is at `times` or through `segment`."""
        [result] = self.objects_so_far(
            clip, sentence, phrases, segment, times, explain, every_frame=False, progress=progress
        )
        return result

    def objects_so_far(
        self,
        clip: Clip | PathLike,
        sentence: str,
        phrases: Sequence[str] | None = None,
        segment: Span | None = None,
        times: Sequence[float] | None = None,
        explain: bool = False,
        every_frame: bool = True,
        progress: Progress = silent,
    ) -> Iterator[ObjectsResult]:
        """`objects`, answered again as each frame is ready. Last, `explain` adds frames from the rest of the clip."""
        source, path = self.source("objects"), _path(clip)
        phrases, segment, times = as_phrases(phrases), as_segment(segment), as_numbers(times, "times")
        sentence = as_text(sentence) if phrases else as_sentence(sentence)  # beside phrases it may be a list of dishes
        things = self._things(sentence, phrases, source)
        opened = clip if isinstance(clip, Clip) and self._shares_detector(clip, "objects") else source.clip(path)
        span_s = (min(times), max(times)) if times else checked_segment(segment, opened.duration_s)
        times_s = sorted(times) or sampled_times(span_s)
        if times_s[0] < 0 or times_s[-1] > opened.duration_s + 1:
            raise GroundingError(f"The times must lie within the clip, which lasts {opened.duration_s:g} s.")
        followed = range(0) if times or not things else tracks.seconds_followed(span_s)

        def result(end_s: float, flows: tracks.Flows) -> ObjectsResult:
            objects = [thing.grounded(opened.size, explain) for thing in things]
            objects = [
                replace(o, track=tracks.track(o.frames, (span_s[0], end_s), flows, opened.size)) for o in objects
            ]
            return ObjectsResult(sentence=sentence, media=path, draw=as_png, objects=objects, size=opened.size)

        for done, boxes in enumerate(opened.boxes_at(times_s, progress, followed) if things else (), 1):
            progress(done / len(times_s), "Finding the nouns")
            for thing in things:
                thing.add(opened, times_s[done - 1], boxes)
            if every_frame and done < len(times_s):
                yield result(times_s[done - 1], {})
        flows = tracks.by_tick(followed, opened.motion(followed, progress))
        if around_s := context_times(span_s, opened.duration_s) if explain and things and not times else []:
            yield from [result(span_s[1], flows)] if every_frame else []
            for time_s, boxes in zip(around_s, opened.boxes_at(around_s, progress), strict=True):
                progress(1, "Looking at the rest of the clip")
                for thing in things:
                    thing.around.append((opened, time_s, boxes))
        yield result(span_s[1], flows)

    def _things(self, sentence: str, phrases: Sequence[str], source: Source) -> list[Followed]:
        model, ign, [event] = self.models["objects"], self.models["region"], source.event_readings([sentence])
        happening, things = event.thing if event else sentence, []
        can_choose = model.config.encoders and model.config.encoders == ign.config.encoders
        for text in phrases_to_ground(happening, phrases):
            question = can_choose and instances.question_about(text, [text, happening], ign, source)
            choose = partial(instances.votes, ign, question) if question else None
            things.append(Followed(model, text, sentence, source, choose))
        return things

    def answer(
        self, task: Task, row: Row, explain: Explain | bool = False, progress: Progress = silent, without: Any = None
    ) -> Result:
        """The answer for one row of a manifest. `without` is what to cut or hide."""
        if task == "moment":
            return self.moment(
                row.media, row.sentence, segment=row.segment, cut=without, explain=explain, progress=progress
            )
        if task == "region":
            return self.region(row.media, row.sentence, hide=without, explain=explain)
        return self.objects(
            row.media,
            row.sentence,
            phrases=row.phrases,
            segment=row.segment,
            times=row.times_s,
            explain=bool(explain),
            progress=progress,
        )


def _path(media: Clip | Photo | PathLike) -> Path:
    return media.path if isinstance(media, Clip | Photo) else as_path(media)
