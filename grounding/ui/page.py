"""The whole page."""

from pathlib import Path

import gradio as gr

from grounding.answers.grounder import Grounder
from grounding.core.errors import GroundingError
from grounding.core.tasks import TASKS
from grounding.render import palette
from grounding.ui.endpoints import add_endpoints
from grounding.ui.storage import KEEP_S, Storage
from grounding.ui.tab import Tab
from grounding.ui.workbench import Workbench

MOST_QUEUED = 500  # only a backstop: each kind of long work has its own limit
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


def build_page(grounders: dict[str, Grounder], storage: Storage) -> gr.Blocks:
    grounder = next(iter(grounders.values()))
    with gr.Blocks(title="grounding", analytics_enabled=False) as page:
        gr.HTML(HEADER, elem_id="header")
        for task in TASKS:
            try:
                grounder.encoders(task)
            except GroundingError as error:
                gr.HTML(str(error), elem_classes="notice")
        with gr.Tab("Clip: when?"):
            page.unload(Tab(Workbench("moment", grounders), storage).leave)
        with gr.Tab("Photo: where?"):
            page.unload(Tab(Workbench("region", grounders), storage).leave)
        gr.HTML(FOOTER, elem_id="footer")
        add_endpoints(grounder)
    return page.queue(max_size=MOST_QUEUED, api_open=False)
