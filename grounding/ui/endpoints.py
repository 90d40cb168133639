"""The three public endpoints."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

import gradio as gr
from gradio.context import LocalContext

from grounding.api import Grounder
from grounding.data.rows import Row
from grounding.errors import GroundingError
from grounding.names import Task
from grounding.ui.tab import CLIPS, PHOTOS, uploaded
from grounding.ui.visits import Abandoned

DESCRIPTIONS: dict[Task, str] = {
    "moment": "When a sentence applies in a clip.",
    "region": "Which box of a photo a sentence refers to.",
    "objects": "Where each noun of a sentence is, in frames spread over a clip.",
}


def add_endpoints(grounder: Grounder) -> None:
    for task, description in DESCRIPTIONS.items():
        inputs = [gr.File(visible=False), gr.Textbox(visible=False), gr.Checkbox(visible=False)]
        gr.Button(visible=False).click(
            _handler(grounder, task),
            inputs,
            gr.JSON(visible=False),
            api_name=task,
            api_description=description,
            **(PHOTOS if task == "region" else CLIPS),
        )


def _handler(grounder: Grounder, task: Task) -> Callable[..., Awaitable[dict[str, Any]]]:
    # Asynchronous, because Gradio's cancelling would wait for a plain function to return.
    async def answer(media: str, sentence: str, explain: bool = False) -> dict[str, Any]:
        try:
            row = Row("", uploaded(media), sentence or "")
            return await asyncio.to_thread(lambda: grounder.answer(task, row, explain, _stop_if_unwanted).to_dict())
        except Abandoned:
            return {"error": "The call was stopped, because its client left."}
        except GroundingError as error:
            return {"error": str(error)}

    return answer


def _stop_if_unwanted(fraction: float, doing: str) -> None:
    """Only Gradio's queue knows that the running call was cancelled, or that its connection has closed."""
    page, call_id = LocalContext.blocks.get(), LocalContext.event_id.get()
    assert page and call_id
    call = page._queue.event_ids_to_events.get(call_id)
    if not (call and call.alive):
        raise Abandoned
