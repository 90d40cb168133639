"""The server's side of one tab. Each action yields parts of the page as JSON, which the scripts beside this draw.

It keeps no results: every action answers again from the cached features, which takes milliseconds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from grounding.answers.grounder import Grounder
from grounding.answers.objects import sampled_times
from grounding.core.extents import Span, checked_segment
from grounding.core.progress import Progress
from grounding.core.tasks import TITLES, Task
from grounding.explain.options import Explain
from grounding.features.clips import Clip
from grounding.features.viewing import Viewing
from grounding.results.answers import MomentResult, ObjectsResult, RegionResult
from grounding.ui import exports, previews

Parts = dict[str, Any]


@dataclass(frozen=True)
class Question:
    """What the page is showing, as its controls have set it."""

    sentence: str
    explain: Explain = field(default_factory=Explain)
    phrases: tuple[str, ...] | None = None
    segment: Span | None = None  # in which the nouns are boxed
    other_sentence: str | None = None
    other_checkpoint: str | None = None
    export: Literal["json", "figures", "moment", "annotated"] | None = None
    made_ms: float = 0  # by the page's clock


def by_true_name(grounders: dict[str, Grounder], tasks: Sequence[Task]) -> dict[str, Grounder]:
    """A folder that has none of these models is left out, and one that lacks some says so."""
    named = {}
    for name, grounder in grounders.items():
        borrowed = [TITLES[task] for task in tasks if task not in grounder.own_tasks]
        if len(borrowed) < len(tasks):
            named[", with the bundled ".join([name, *borrowed])] = grounder
    return named


class Workbench:
    def __init__(self, task: Literal["moment", "region"], grounders: dict[str, Grounder]) -> None:
        """The first grounder answers; the rest are offered for comparison."""
        self.task, self.grounders = (
            task,
            by_true_name(grounders, ("moment", "objects") if task == "moment" else (task,)),
        )
        self.grounder = next(iter(self.grounders.values()))

    def _clip(self, upload: Path) -> Clip:
        return Clip(upload, self.grounder.encoders("moment"), on_frame=previews.keep_still)

    def _answer(
        self, upload: Path, sentence: str, options: Explain | bool, by: Grounder | None = None
    ) -> MomentResult | RegionResult:
        grounder = by or self.grounder
        return (grounder.moment if self.task == "moment" else grounder.region)(upload, sentence, explain=options)

    def _objects(self, upload: Path, question: Question, by: Grounder | None = None) -> ObjectsResult | None:
        if self.task != "moment" or not question.segment:
            return None
        grounder = by or self.grounder
        return grounder.objects(
            upload, question.sentence, phrases=question.phrases, segment=question.segment, explain=True
        )

    def open(self, upload: Path, progress: Progress) -> Iterator[Parts]:
        """Shows the upload."""
        shown = {"id": previews.folder_for(upload).name, "checkpoints": list(self.grounders)}
        if self.task == "region":
            progress(0, "Looking at the photo")
            photo = self.grounder.photo(upload)
            yield {"media": {**shown, "url": previews.url(previews.upright_copy(photo)), "size": photo.size}}
            return
        clip = self._clip(upload)
        copy = previews.repackaged_copy(clip, progress)
        player = copy and previews.url(copy)
        filmstrip = previews.filmstrip(clip, progress)
        yield {
            "media": {**shown, "url": player, "size": clip.size, "duration": clip.duration_s, "filmstrip": filmstrip}
        }
        Viewing(clip, None, progress).glance()

    def prepare(self, upload: Path, question: Question, progress: Progress) -> Iterator[Parts]:
        """Encodes a clip while the visitor types."""
        if self.task == "moment":
            self._clip(upload).steps(progress)
        return iter(())

    def transcode(self, upload: Path, question: Question, progress: Progress) -> Iterator[Parts]:
        """The page asks for this when it has nothing that it can play."""
        clip = self._clip(upload)
        for fraction in previews.transcode(clip):
            progress(fraction, "Preparing the player")
            yield {"player": {"percent": int(100 * fraction)}}
        yield {"player": {"url": previews.url(previews.transcoded_path(clip))}}

    def ask(self, upload: Path, question: Question, progress: Progress) -> Iterator[Parts]:
        if self.task == "region":
            yield {"answer": self._answer(upload, question.sentence, question.explain).to_dict()}
            return
        for result in self.grounder.moment_so_far(
            upload, question.sentence, explain=question.explain, progress=progress
        ):
            yield {"answer": result.to_dict()}
        for best in result.matches[:1]:  # in a mere guess, whatever looks most like the noun would get a box
            yield from self.box_nouns(upload, Question(question.sentence, segment=(best.start, best.end)), progress)

    def explain(self, upload: Path, question: Question, progress: Progress) -> Iterator[Parts]:
        yield {"explained": self._answer(upload, question.sentence, question.explain).to_dict()}

    def box_nouns(self, upload: Path, question: Question, progress: Progress) -> Iterator[Parts]:
        clip = self._clip(upload)
        segment = checked_segment(question.segment, clip.duration_s)
        times_s = sampled_times(segment)
        progress(0, "Finding the nouns")
        so_far = self.grounder.objects_so_far(
            clip, question.sentence, question.phrases, segment, explain=True, progress=progress
        )
        for result in so_far:
            done_s = times_s[: len(result.objects[0].frames)] if result.objects else []
            # Boxes from the cache come at once and leave no still. Theirs are decoded together, later.
            if done_s in ([], times_s) or previews.still_path(clip, done_s[-1]).exists():
                shown = {"segment": segment, "total": len(times_s), "stills": previews.stills(clip, done_s)}
                yield {"objects": {**shown, **result.to_dict()}}

    def compare(self, upload: Path, question: Question, progress: Progress) -> Iterator[Parts]:
        if question.other_sentence is not None:
            other = self._answer(upload, question.other_sentence, Explain())
            yield {"reworded": {"sentence": question.sentence, "other": other.to_dict()}}
        elif (name := question.other_checkpoint) in self.grounders:
            other = self._answer(upload, question.sentence, Explain(), self.grounders[name])
            objects = self._objects(upload, question, self.grounders[name])
            rival = {"name": name, "other": other.to_dict(), "objects": objects and objects.to_dict()}
            yield {"rival": {"sentence": question.sentence, **rival}}

    def export(self, upload: Path, question: Question, progress: Progress) -> Iterator[Parts]:
        progress(0, "Writing the file")
        explained = question.export in ("json", "figures")
        result = self._answer(upload, question.sentence, explained and question.explain)
        objects = None if question.export == "moment" else self._objects(upload, question)
        if explained:
            path = (exports.write_json if question.export == "json" else exports.write_figures)(result, objects)
        elif isinstance(result, RegionResult):
            path = exports.write_photo(result)
        else:
            span_s = (result.moments[0].start, result.moments[0].end)
            if question.export == "annotated" and question.segment:
                span_s = checked_segment(question.segment, result.duration)
            path = exports.write_clip(self._clip(upload), span_s, objects, progress)
        yield {"download": {"sentence": question.sentence, "url": previews.url(path), "name": path.name}}
