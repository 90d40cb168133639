"""The server's side of the page. Each action yields parts of it as JSON, which the scripts beside this draw.

It keeps nothing of any visit: every action answers again from the cached features, which takes milliseconds.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from grounding.answers.grounder import Grounder
from grounding.answers.objects import sampled_times
from grounding.answers.sheets import Asking, Question
from grounding.core import turns
from grounding.core.errors import GroundingError
from grounding.core.extents import checked_segment
from grounding.core.files import once_per_version
from grounding.core.progress import silent
from grounding.core.tasks import TITLES, VIEWS, FigureFormat, Task, View
from grounding.features.clips import Clip
from grounding.features.viewing import Viewing
from grounding.media import isolation, kinds
from grounding.render import wording
from grounding.results.answers import RegionResult
from grounding.ui import exports, previews, shown
from grounding.ui.calls import Parts
from grounding.ui.examples import EXAMPLES
from grounding.ui.storage import Storage

# The bundled rivals, each one step up from the one before: their folders, and what their frame-MIL learnt with.
LADDER = {"Untrained": ("untrained", ""), "MIL": ("mil", "DVSA"), "MIL + CCL": ("mil-ccl", "the full loss")}
TICKS = 5


@dataclass(frozen=True)
class Request:
    action: Literal["open", "prepare", "ask", "explain", "edit", "box_nouns", "weigh_nouns", "export", "transcode"]
    upload: str = ""
    example: int | None = None
    question: Question = field(default_factory=Question)
    export: Literal["json", "media", "boxes"] | FigureFormat = "json"
    views: Sequence[View] = VIEWS


def by_true_name(grounders: dict[str, Grounder], tasks: Sequence[Task]) -> dict[str, Grounder]:
    """A folder that has none of these models is left out, and one that lacks some says so."""
    named = {}
    for name, grounder in grounders.items():
        borrowed = [TITLES[task] for task in tasks if task not in grounder.own_tasks]
        if "objects" in tasks and (loss := LADDER.get(name, ("", ""))[1]):
            name = f"{name}; frame-MIL with {loss}"
        if len(borrowed) < len(tasks):
            named[", with the bundled ".join([name, *borrowed])] = grounder
    return named


@once_per_version(1024)
def _is_photo(upload: Path) -> bool:
    return turns.PHOTOS.once(lambda: isolation.call(kinds.is_photo, upload))


class Workbench:
    def __init__(self, grounders: dict[str, Grounder], storage: Storage) -> None:
        """The first grounder answers; the rest are offered for comparison."""
        self.storage = storage
        self.for_photos, self.for_clips = (
            by_true_name(grounders, ["region"]),
            by_true_name(grounders, ["moment", "objects"]),
        )

    def act(self, request: Request) -> Iterator[Parts]:
        if request.action == "transcode":
            raise GroundingError("Converting has a call of its own.")
        return getattr(self, request.action)(self._asking(request), request)

    def _asking(self, request: Request) -> Asking:
        if request.example in range(len(EXAMPLES)):
            upload = self.storage.as_upload(EXAMPLES[request.example or 0].path)
        else:
            upload = self.storage.upload(request.upload)
        return (
            Asking("region", upload, self.for_photos) if _is_photo(upload) else Asking("moment", upload, self.for_clips)
        )

    @staticmethod
    def _clip(asking: Asking) -> Clip:
        return Clip(asking.media, asking.grounder().encoders("moment"), on_frame=previews.keep_still)

    def open(self, asking: Asking, request: Request) -> Iterator[Parts]:
        media: Parts = {"upload": "/".join(asking.media.parts[-2:]), "models": list(asking.grounders)}
        if asking.task == "region":
            silent(0, "Looking at the photo")
            photo = asking.grounder().photo(asking.media)
            yield {"media": {**media, "url": previews.url(previews.upright_copy(photo)), "size": photo.size}}
            return
        clip = self._clip(asking)
        copy, filmstrip = previews.repackaged_copy(clip, silent), previews.filmstrip(clip, silent)
        ticks = [wording.clock(n * clip.duration_s / (TICKS - 1)) for n in range(TICKS)]
        media |= {"url": copy and previews.url(copy), "size": clip.size, "duration": clip.duration_s}
        yield {"media": {**media, "filmstrip": filmstrip, "ticks": ticks}}
        Viewing(clip, None, silent).glance()

    def prepare(self, asking: Asking, request: Request) -> Iterator[Parts]:
        """Encodes a clip while the visitor types."""
        self._clip(asking).steps()
        return iter(())

    def transcode(self, request: Request) -> Iterator[Parts]:
        """The page asks for this when it has nothing that it can play."""
        for fraction in previews.transcode(clip := self._clip(self._asking(request))):
            silent(fraction, "Converting the clip for your browser")
        yield {"url": previews.url(previews.transcoded_path(clip))}

    def ask(self, asking: Asking, request: Request) -> Iterator[Parts]:
        """The answer, as early as there is one; then again, with its proposals."""
        question = request.question
        if asking.task == "moment":
            for result in asking.grounder().moment_so_far(asking.media, question.sentence):
                yield {"answer": shown.answer(result)}
        yield from self.explain(asking, request)

    def explain(self, asking: Asking, request: Request) -> Iterator[Parts]:
        yield {"answer": shown.answer(asking.answer(request.question, request.question.explain))}

    def edit(self, asking: Asking, request: Request) -> Iterator[Parts]:
        silent(0, "Answering again")
        after, before = asking.edited(request.question), asking.answer(request.question)
        yield {"answer": shown.answer(after), "change": wording.after_edit(before, after)}

    def box_nouns(self, asking: Asking, request: Request) -> Iterator[Parts]:
        """The tracks, for the player."""
        question, grounder = request.question, asking.grounder(request.question.model)
        for result in grounder.objects_so_far(
            self._clip(asking), question.sentence, question.phrases, question.segment
        ):
            yield {"nouns": result.to_dict()}

    def weigh_nouns(self, asking: Asking, request: Request) -> Iterator[Parts]:
        """The same with the frames' stills, and then with frames from the rest of the clip."""
        clip, question = self._clip(asking), request.question
        segment = checked_segment(question.segment, clip.duration_s)
        silent(0, "Finding the nouns")
        grounder, total = asking.grounder(question.model), len(sampled_times(segment))
        for result in grounder.objects_so_far(clip, question.sentence, question.phrases, segment, explain=True):
            frames = [frame for thing in result.objects[:1] for frame in (*thing.frames, *(thing.context or ()))]
            times_s = sorted(frame.time for frame in frames)
            # Boxes from the cache come at once and leave no still. Theirs are decoded together, later.
            if not 0 < len(frames) < total or previews.still_path(clip, times_s[-1]).exists():
                yield {"nouns": shown.objects(result, times_s, previews.stills(clip, times_s))}

    def export(self, asking: Asking, request: Request) -> Iterator[Parts]:
        silent(0, "Writing the file")
        kind, views = request.export, request.views or VIEWS
        sheet = asking.sheet(request.question, () if kind == "media" else ["frames"] if kind == "boxes" else views)
        if kind == "json":
            path = exports.write_json(sheet)
        elif kind != "media" and kind != "boxes":
            path = exports.write_figure(sheet, views, kind)
        elif isinstance(sheet.answer, RegionResult):
            path = exports.write_photo(sheet.answer)
        else:
            path = exports.write_clip(self._clip(asking), sheet)
        yield {"url": previews.url(path), "name": path.name}
