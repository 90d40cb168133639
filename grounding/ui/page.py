"""The whole page, and the three public endpoints."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import gradio as gr

from grounding.api import Grounder
from grounding.data.rows import Row
from grounding.errors import GroundingError
from grounding.names import Task
from grounding.ui import palette
from grounding.ui.storage import KEEP_S
from grounding.ui.tab import LONG, Tab, uploaded
from grounding.ui.workbench import Workbench

MOST_WAITING = 32
ENDPOINTS: dict[Task, str] = {
    "moment": "When a sentence applies in a clip.",
    "region": "Which box of a photo a sentence refers to.",
    "objects": "Where each noun of a sentence is, in frames spread over a clip.",
}
HEADER = (
    "<h1>grounding</h1><p>Upload a clip or a photo, type a sentence, and see when and where it applies, and why.</p>"
)
FOOTER = (
    f"Your uploads, and all that is made from them, are deleted after {KEEP_S // 60} minutes. The models read English, "
    "learnt from research data and can be wrong. Example media: Joao Eriberto Mota Filho (CC BY-SA 4.0), "
    "Rachel Michetti (CC0), OpenCV (Apache 2.0) and imageio (BSD)."
)
THEME = gr.themes.Default(
    primary_hue="emerald", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
).set(button_primary_background_fill="*primary_700", button_primary_background_fill_hover="*primary_800")
CSS = palette.CSS_VARIABLES + (Path(__file__).parent / "page.css").read_text("utf-8")


def build_page(grounders: dict[str, Grounder]) -> gr.Blocks:
    grounder = next(iter(grounders.values()))
    with gr.Blocks(title="grounding", analytics_enabled=False) as page:
        gr.HTML(HEADER, elem_id="header")
        for task in ENDPOINTS:
            try:
                grounder.encoders(task)
            except GroundingError as error:
                gr.HTML(str(error), elem_classes="notice")
        with gr.Tab("Clip: when?"):
            page.unload(Tab(Workbench("moment", grounders)).leave)
        with gr.Tab("Photo: where?"):
            page.unload(Tab(Workbench("region", grounders)).leave)
        gr.HTML(FOOTER, elem_id="footer")
        for task, description in ENDPOINTS.items():
            inputs = [gr.File(visible=False), gr.Textbox(visible=False), gr.Checkbox(visible=False)]
            endpoint, output = _endpoint(grounder, task), gr.JSON(visible=False)
            gr.Button(visible=False).click(endpoint, inputs, output, api_name=task, api_description=description, **LONG)
    return page.queue(max_size=MOST_WAITING, api_open=False)


def _endpoint(grounder: Grounder, task: Task) -> Callable[..., dict[str, Any]]:
    def answer(media: str, sentence: str, explain: bool = False) -> dict[str, Any]:
        try:
            return grounder.answer(task, Row("", uploaded(media), sentence or ""), explain).to_dict()
        except GroundingError as error:
            return {"error": str(error)}

    return answer
