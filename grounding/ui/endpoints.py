"""The three public endpoints."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any

import gradio as gr

from grounding.answers.grounder import Grounder
from grounding.core.errors import GroundingError
from grounding.core.tasks import Task
from grounding.data.rows import Row
from grounding.ui.gradio_internals import call_is_wanted, file_input
from grounding.ui.tab import AT_A_TIME, CLIPS, PHOTOS, uploaded
from grounding.ui.visits import Abandoned

DESCRIPTIONS: dict[Task, str] = {
    "moment": "When a sentence applies in a clip.",
    "region": "Which box of a photo a sentence refers to.",
    "objects": "Where each noun of a sentence is, in frames spread over a clip.",
}


def add_endpoints(grounder: Grounder) -> None:
    for task, description in DESCRIPTIONS.items():
        inputs = [file_input(visible=False), gr.Textbox(visible=False), gr.Checkbox(visible=False)]
        gr.Button(visible=False).click(
            _handler(grounder, task),
            inputs,
            gr.JSON(visible=False),
            api_name=task,
            api_description=description,
            **(PHOTOS if task == "region" else CLIPS),
        )


def _handler(grounder: Grounder, task: Task) -> Callable[..., Awaitable[dict[str, Any]]]:
    threads = ThreadPoolExecutor(AT_A_TIME)  # asyncio's own are so few that waiting clips would hold them all

    def answered(media: str, sentence: str, explain: bool) -> dict[str, Any]:
        return grounder.answer(task, Row("", uploaded(media), sentence or ""), explain, _stop_if_unwanted).to_dict()

    # Asynchronous, because Gradio's cancelling would wait for a plain function to return.
    async def answer(media: str, sentence: str, explain: bool = False) -> dict[str, Any]:
        try:
            return await asyncio.wrap_future(threads.submit(copy_context().run, answered, media, sentence, explain))
        except Abandoned:
            return {"error": "The call was stopped, because its client left."}
        except GroundingError as error:
            return {"error": str(error)}

    return answer


def _stop_if_unwanted(fraction: float, doing: str) -> None:
    if not call_is_wanted():
        raise Abandoned
