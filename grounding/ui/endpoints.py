"""The three public endpoints."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from typing import Any

import gradio as gr

from grounding.api import Grounder
from grounding.data.rows import Row
from grounding.errors import GroundingError
from grounding.names import Task
from grounding.ui.tab import LONG, uploaded
from grounding.ui.visits import Abandoned

DESCRIPTIONS: dict[Task, str] = {
    "moment": "When a sentence applies in a clip.",
    "region": "Which box of a photo a sentence refers to.",
    "objects": "Where each noun of a sentence is, in frames spread over a clip.",
}


class Endpoints:
    def __init__(self, grounder: Grounder) -> None:
        self.grounder = grounder
        self.running: dict[threading.Event, str | None] = {}  # each call's signal to stop, and its session
        for task, description in DESCRIPTIONS.items():
            inputs = [gr.File(visible=False), gr.Textbox(visible=False), gr.Checkbox(visible=False)]
            gr.Button(visible=False).click(
                self._handler(task), inputs, gr.JSON(visible=False), api_name=task, api_description=description, **LONG
            )

    async def leave(self, request: gr.Request) -> None:
        for stop, session in self.running.items():
            if session == request.session_hash:
                stop.set()

    def _handler(self, task: Task) -> Callable[..., Awaitable[dict[str, Any]]]:
        # Asynchronous, because Gradio cancels a coroutine but would leave a thread running.
        async def answer(request: gr.Request, media: str, sentence: str, explain: bool = False) -> dict[str, Any]:
            stop = threading.Event()
            self.running[stop] = request.session_hash
            try:
                return await asyncio.to_thread(self._answer, task, media, sentence, explain, stop)
            finally:
                stop.set()
                del self.running[stop]

        return answer

    def _answer(self, task: Task, media: str, sentence: str, explain: bool, stop: threading.Event) -> dict[str, Any]:
        def progress(fraction: float, doing: str) -> None:
            if stop.is_set():
                raise Abandoned

        try:
            return self.grounder.answer(task, Row("", uploaded(media), sentence or ""), explain, progress).to_dict()
        except Abandoned:
            return {"error": "The call was stopped, because its client left."}
        except GroundingError as error:
            return {"error": str(error)}
