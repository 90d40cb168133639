"""One tab's components, and the events that join them to its workbench."""

import time
from collections.abc import Callable, Generator, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import gradio as gr
from pydantic import TypeAdapter, ValidationError

from grounding.answers.arguments import as_sentence
from grounding.core import limits
from grounding.core.errors import GroundingError
from grounding.core.progress import Progress
from grounding.ui import previews
from grounding.ui.examples import EXAMPLES, Example
from grounding.ui.gradio_internals import event_content, file_input
from grounding.ui.storage import Storage
from grounding.ui.visits import Abandoned, Visit, Visits
from grounding.ui.workbench import Parts, Question, Workbench

SCRIPTS = (
    "dom",
    "maps",
    "charts",
    "player",
    "stage",
    "scores",
    "critical",
    "counterfactuals",
    "nouns",
    "compare",
    "main",
)
UPLOAD_PARTS = ("media", "player")
ANSWER_PARTS = ("answer", "explained", "objects", "reworded", "rival", "download", "notice")
PARTS = UPLOAD_PARTS + ANSWER_PARTS
MOST_WAITING = 32  # in each of the lines of `turns`, where the long work waits
AT_A_TIME = 2 * MOST_WAITING + 16  # more than two lines can hold, so that what is cached never waits in Gradio's queue
CLIPS: dict[str, Any] = {"concurrency_id": "clips", "concurrency_limit": AT_A_TIME}
PHOTOS: dict[str, Any] = {"concurrency_id": "photos", "concurrency_limit": AT_A_TIME}
TRANSCODING: dict[str, Any] = {"concurrency_id": "transcoding", "concurrency_limit": 2}
AT_ONCE: dict[str, Any] = {"queue": False, "show_progress": "hidden", "api_visibility": "private"}

Action = Callable[[Path, Question, Progress], Iterator[Parts]]
Updates = Iterator[dict[str, Any]]
QUESTION = TypeAdapter(Question)


def uploaded(upload: Any) -> Path:
    if not upload:
        raise GroundingError("Upload a file first, or try an example.")
    if not Path(upload).exists():
        raise GroundingError("That upload has expired and was deleted. Upload it again.")
    return Path(upload)


class Tab:
    def __init__(self, workbench: Workbench, storage: Storage) -> None:
        self.workbench, self.storage, self.visits = workbench, storage, Visits()
        self.kind = kind = "clip" if workbench.task == "moment" else "photo"
        self.workers = CLIPS if kind == "clip" else PHOTOS
        limit = f"up to {limits.MAX_DURATION_S // 3600} hour" if kind == "clip" else "any common format"
        with gr.Row(elem_classes="question"):
            self.file = file_input(label=f"Your {kind} ({limit})", height=132, scale=2, elem_id=f"{kind}-file")
            with gr.Column(scale=3):
                placeholder = (
                    "What happens? For example: a dog jumps"
                    if kind == "clip"
                    else "Which thing? For example: the cup on the left"
                )
                self.sentence = gr.Textbox(
                    label="Sentence", placeholder=placeholder, max_lines=1, elem_id=f"{kind}-sentence"
                )
                with gr.Row():
                    self.find = gr.Button("Find it", variant="primary", scale=3, min_width=120, elem_id=f"{kind}-find")
                    self.stop = gr.Button("Stop", scale=1, min_width=80, elem_id=f"{kind}-stop")
        with gr.Row(elem_classes="examples"):
            gr.HTML("Or try:", elem_classes="examples-label", min_width=0, scale=0)
            examples = {
                gr.Button(e.sentence, size="sm", scale=0, min_width=0): e for e in EXAMPLES if e.task == workbench.task
            }
        self.status = gr.HTML(elem_classes="status", elem_id=f"{kind}-status")
        script = "\n".join((Path(__file__).parent / "scripts" / f"{name}.js").read_text("utf-8") for name in SCRIPTS)
        parts: dict[str, Any] = dict.fromkeys(PARTS)
        self.view = gr.HTML(
            html_template="", js_on_load=script, apply_default_css=False, elem_id=f"{kind}-view", **parts
        )

        asked = [self.file, self.sentence]
        self._wire_questions(asked)
        queued = {**self.workers, "queue": True}  # only then does Gradio show an error's message
        for button, example in examples.items():
            chosen = button.click(partial(self._example, example), None, asked, **AT_ONCE | queued)
            chosen.success(self._note, asked, **AT_ONCE).success(self._ask, **self._shown_on_page(self.workers))
        self._wire_controls()

    def _shown_on_page(self, workers: dict[str, Any]) -> dict[str, Any]:
        outputs = {"outputs": [self.view, self.status], "show_progress_on": self.status}
        return {**outputs, **workers, "api_visibility": "private", "trigger_mode": "always_last"}

    def _wire_questions(self, asked: list[Any]) -> None:
        questions = [self.file.upload, self.sentence.submit, self.find.click]
        # One listener, so that a sentence typed during the encoding takes it over and does not start it again.
        noted = gr.on(questions, self._note, asked, trigger_mode="always_last", **AT_ONCE)
        noted.then(self._ask, **self._shown_on_page(self.workers))
        self.view.stop(self._stop, trigger_mode="always_last", **AT_ONCE)
        view = f"document.querySelector('#{self.kind}-view .workbench')"
        self.file.clear(None, js=f"() => {{ {view}.dispatchEvent(new Event('removed')) }}")
        self.stop.click(None, js=f"() => {{ {view}.dispatchEvent(new Event('stopped')) }}")

    def _wire_controls(self) -> None:
        bench, view = self.workbench, self.view
        unseen: dict[str, Any] = {"outputs": [view], "show_progress_on": None, "show_progress": "hidden"}
        view.input(self._control(bench.explain), self.file, **self._shown_on_page(self.workers) | unseen)
        if self.kind == "clip":
            view.play(self._control(bench.transcode), self.file, **self._shown_on_page(TRANSCODING) | unseen)
        view.select(self._control(bench.compare), self.file, **self._shown_on_page(self.workers))
        view.submit(self._control(bench.box_nouns), self.file, **self._shown_on_page(self.workers))
        view.apply(self._control(bench.export), self.file, **self._shown_on_page(self.workers))

    def _example(self, example: Example) -> tuple[str, str]:
        try:
            return self.storage.as_upload(example.path), example.sentence
        except GroundingError as error:
            raise gr.Error(str(error), print_exception=False) from None

    def leave(self, request: gr.Request) -> None:
        self.visits.end(request.session_hash)

    def _stop(self, event: gr.EventData, request: gr.Request) -> None:
        self.leave(request)
        self.visits.of(request.session_hash).stopped_ms = float(event.made_ms)

    def _note(self, upload: str | None, sentence: str, event: gr.EventData, request: gr.Request) -> None:
        self.visits.of(request.session_hash).note(upload, None if event.target is self.file else sentence)

    def _ask(self, request: gr.Request, bar: gr.Progress = gr.Progress()) -> Updates:
        """Answers what was noted last. While this waited its turn, that may have been changed or withdrawn."""
        visit = self.visits.of(request.session_hash)
        if not visit.unanswered:
            yield self._update({})
            return
        upload, sentence, is_new = visit.upload, visit.sentence, visit.upload != visit.shown
        visit.unanswered, visit.shown = False, upload

        def opened(path: Path, question: Question, progress: Progress) -> Iterator[Parts]:
            if sentence is not None:
                as_sentence(sentence)
            yield from self.workbench.open(path, progress)

        question = Question(sentence or "")
        yield self._update(dict.fromkeys(PARTS if is_new else ANSWER_PARTS))
        if (yield from self._run(opened, upload, question, visit, bar)):
            action = self.workbench.prepare if sentence is None else self.workbench.ask
            yield from self._run(action, upload, question, visit, bar, lambda: visit.sentence == sentence)

    def _control(self, action: Action) -> Callable[..., Updates]:
        def handler(
            upload: str | None, event: gr.EventData, request: gr.Request, bar: gr.Progress = gr.Progress()
        ) -> Updates:
            try:
                question = QUESTION.validate_python(event_content(event))
            except ValidationError:
                raise gr.Error("The page sent a request that makes no sense. Reload it.") from None
            visit = self.visits.of(request.session_hash)
            if question.made_ms < visit.stopped_ms:
                yield self._update({})
                return
            visit.upload = visit.upload or upload  # after Stop; but a request that waited must not oust a newer upload
            yield from self._run(action, upload, question, visit, bar)

        return handler

    def _run(
        self,
        action: Action,
        upload: str | None,
        question: Question,
        visit: Visit,
        bar: gr.Progress,
        is_wanted: Callable[[], bool] = lambda: True,
    ) -> Generator[Any, None, bool]:
        """Sends an action's parts to the page for as long as they are wanted. Returns whether it finished."""

        def progress(fraction: float, doing: str) -> None:
            visit.check(upload, is_wanted())
            bar(fraction, desc=doing)

        try:
            path = uploaded(upload)
            for parts in action(path, question, progress):
                visit.check(upload, is_wanted())
                # The stamp tells the page which upload a part belongs to, and that it is new.
                stamp = {"upload": previews.folder_for(path).name, "sent": time.time()}
                yield self._update({name: {**part, **stamp} for name, part in parts.items()})
        except Abandoned:
            return False
        except GroundingError as error:
            if upload == visit.upload:
                yield self._update({"notice": {"text": str(error), "sent": time.time()}})
            return False
        return True

    def _update(self, parts: Parts) -> dict[Any, Any]:
        return {self.view: gr.update(**parts)}
