"""Each measure times what the page does, from a cold feature cache, beside the plain pipeline."""

import shutil
import time
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from statistics import median

from grounding.answers.grounder import Grounder
from grounding.benchmark import clips
from grounding.benchmark.memory import peak_gb
from grounding.benchmark.plain import PlainPipeline
from grounding.core.files import bundled
from grounding.core.progress import silent
from grounding.explain.options import Explain
from grounding.ui.workbench import Question, Workbench

CLIP_SENTENCES = (
    "a white bird looks around",
    "a dog lies on the floor",
    "someone lifts a yellow box",
    "a black bottle",
)
PHOTO_SENTENCES = ("the bottle", "a dish of food", "the picture above the bottle", "the christmas tree")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Benchmark:
    def __init__(self, folder: Path, checkpoints: Path | None, exact: bool) -> None:
        self.folder, self.visitors = folder, count()
        self.grounder = Grounder(checkpoints, exact=exact, cache=folder / "features")
        self.clip_tab = Workbench("moment", {"": self.grounder})
        self.photo_tab = Workbench("region", {"": self.grounder})
        self.base = clips.write_720p(folder / "base.mp4")
        self.minute, self.ten_minutes = (clips.write_repeated(self.base, s, folder / f"{s}.mp4") for s in (60, 600))
        self.photo = bundled("assets") / "dinner-table.jpg"

    def fresh(self, file: Path) -> Path:
        """The file as a new upload, with nothing cached."""
        shutil.rmtree(self.folder / "features", ignore_errors=True)
        upload = self.folder / str(next(self.visitors)) / file.name
        upload.parent.mkdir()
        return shutil.copyfile(file, upload)

    @staticmethod
    def ask(tab: Workbench, upload: Path, sentence: str) -> None:
        list(tab.open(upload, silent))
        next(tab.ask(upload, Question(sentence), silent))

    def seconds_and_gb(self, clip: Path) -> tuple[float, float]:
        upload, start = self.fresh(clip), time.perf_counter()
        peak = peak_gb(partial(self.ask, self.clip_tab, upload, CLIP_SENTENCES[0]))
        return time.perf_counter() - start, peak

    def hour_rows(self) -> Iterator[tuple[str, float, str, float]]:
        self.ask(self.photo_tab, self.fresh(self.photo), PHOTO_SENTENCES[0])  # loads the encoders
        minute_s, minute_gb = self.seconds_and_gb(self.minute)
        hour_s, hour_gb = self.seconds_and_gb(clips.write_repeated(self.base, 3600, self.folder / "hour.mp4"))
        yield "upload to moment, an hour of 720p", hour_s, "60 times that for 60 s", 60 * minute_s
        yield "peak memory for an hour, GB", hour_gb, "for 60 s", minute_gb

    def paired(
        self, file: Path, ours: Callable[[Path], object], theirs: Callable[[], object], times: int
    ) -> list[float]:
        """Medians of runs taken in turn, so that both sides meet the same load."""
        uploads = (self.fresh(file) for _ in range(times))
        runs = [(seconds(partial(ours, u)), seconds(theirs)) for u in uploads]
        return [median(side) for side in zip(*runs, strict=True)]

    @cached_property
    def plain(self) -> PlainPipeline:
        plain = PlainPipeline(self.grounder.encoders("moment").settings)
        plain.best_box(self.photo, PHOTO_SENTENCES[0]), plain.text(PHOTO_SENTENCES[0])
        return plain

    def photo_rows(self, repeats: int) -> Iterator[tuple[str, float, str, float]]:
        plain, photo_tab = self.plain, self.photo_tab
        self.ask(photo_tab, self.fresh(self.photo), PHOTO_SENTENCES[0])  # loads the encoders
        detect = partial(plain.best_box, self.photo, PHOTO_SENTENCES[0])
        ours, pass_s = self.paired(
            self.photo, lambda u: self.ask(photo_tab, u, PHOTO_SENTENCES[0]), detect, 2 * repeats
        )
        yield "upload to box, for a photo", ours, "one OWL-ViT pass", pass_s
        upload = self.fresh(self.photo)
        self.ask(photo_tab, upload, PHOTO_SENTENCES[0])
        again = median(seconds(partial(self.ask, photo_tab, upload, each)) for each in PHOTO_SENTENCES[1:])
        yield "another sentence on that photo", again, "one OWL-ViT pass", pass_s

        absent = seconds(partial(self.ask, photo_tab, upload, "a giraffe"))
        yield "a closer look, for a thing that is not there", absent, "one OWL-ViT pass", pass_s

    def rows(self, repeats: int) -> Iterator[tuple[str, float, str, float]]:
        """(measure, its value, the baseline, its value), in seconds unless the measure says otherwise."""
        clip_tab, photo_tab, sentence = self.clip_tab, self.photo_tab, CLIP_SENTENCES[0]
        self.ask(photo_tab, self.fresh(self.photo), sentence)  # loads the encoders
        (_, short), (long_s, long) = self.seconds_and_gb(self.minute), self.seconds_and_gb(self.ten_minutes)
        yield "peak memory for 10 minutes, GB", long, "for 60 s", short

        plain = self.plain
        hevc = clips.write_repeated(
            clips.write_720p(self.folder / "base-hevc.mp4", "hevc"), 60, self.folder / "hevc.mp4"
        )
        for measure, clip in (("upload to moment, 60 s of 720p", self.minute), ("the same in HEVC", hevc)):
            scan = partial(plain.best_second, clip, sentence)
            ours, theirs = self.paired(clip, lambda u: self.ask(clip_tab, u, sentence), scan, repeats)
            yield measure, ours, "plain pipeline", theirs

        upload = self.fresh(self.minute)
        self.ask(clip_tab, upload, sentence)
        text_s = median(seconds(partial(plain.text, each)) for each in CLIP_SENTENCES * 2)
        again = median(seconds(partial(self.ask, clip_tab, upload, each)) for each in CLIP_SENTENCES[1:])
        yield "another sentence on that clip", again, "one SigLIP text pass", text_s
        controls = (
            clip_tab.explain(upload, Question(sentence, Explain(size, seed=size)), silent) for size in range(5, 30, 5)
        )
        yield (
            "an explanation control",
            median(seconds(partial(list, each)) for each in controls),
            "one SigLIP text pass",
            text_s,
        )

        yield from self.photo_rows(repeats)

        question = Question("a bird", segment=(4, 14))
        track = partial(plain.boxes, self.minute, "a bird", 4, 14)
        ours, theirs = self.paired(self.minute, lambda u: list(clip_tab.box_nouns(u, question, silent)), track, repeats)
        yield "boxes through a 10 s moment", ours, "plain OWL-ViT", theirs
        first = clip_tab.box_nouns(self.fresh(self.minute), question, silent)
        yield "the first of those frames", seconds(partial(next, first)), "plain OWL-ViT, all ten", theirs

        yield (
            "upload to moment, 10 minutes of 720p",
            long_s,
            "plain pipeline",
            seconds(partial(plain.best_second, self.ten_minutes, sentence)),
        )
