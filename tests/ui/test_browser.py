"""The page in headless Chromium, used as a visitor would."""

import json
import re
from contextlib import contextmanager

import av
import numpy as np
import pytest
from gradio_client import Client, handle_file
from PIL import Image
from playwright.sync_api import expect

from grounding.core.turns import CLIPS
from tests.support import BOTTLE_AT_11_5, CLIP, DOGS, LEFT_DOG, RIGHT_DOG, SCENES, TABLE, overlap, write_video
from tests.ui.calls import running_job

BOTTLE = "a hand holds a black bottle"


class Tab:
    def __init__(self, page, kind):
        self.page, self.kind, self.view = page, kind, page.locator(f"#{kind}-view .workbench")
        page.get_by_role("tab", name=kind).click()

    def upload(self, file):
        if (clear := self.page.locator(f"#{self.kind}-file").get_by_label("Clear", exact=True)).count():
            clear.click()
            expect(self.view).to_be_empty()
            expect(self.page.locator(f"#{self.kind}-file .file-preview")).to_have_count(0)
        self.page.locator(f"#{self.kind}-file input[type=file]").set_input_files(file)
        expect(self.page.locator(f"#{self.kind}-file .file-preview a")).to_be_visible()
        return self

    def type(self, sentence):
        box = self.page.locator(f"#{self.kind}-sentence input")
        box.fill(sentence)
        box.press("Enter")
        return self

    def ask(self, sentence):
        expect(self.type(sentence).view.locator(".asked")).to_have_text(sentence)
        expect(self.view.locator(".verdict")).to_have_attribute("data-provisional", "false")
        return self

    def panel(self, name):
        return self.view.locator(f"[data-panel={name}]")

    def moment(self):
        return [float(number) for number in re.findall(r"[\d.]+", self.view.locator("h2").inner_text())]

    def box(self, locator, size):
        picture, box = locator.locator("xpath=ancestor::*[@class='picture']").bounding_box(), locator.bounding_box()
        x, y, scale = box["x"] - picture["x"], box["y"] - picture["y"], size[0] / picture["width"]
        return [scale * edge for edge in (x, y, x + box["width"], y + box["height"])]

    def download(self, label):
        with self.page.expect_download() as started:
            self.panel("exports").get_by_role("button", name=label).click()
        return started.value.path()

    def wait_for_nouns(self):
        expect(self.panel("nouns").locator("[data-done=true]")).to_be_visible()


def click_middle(mark):
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    mark.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)


@pytest.fixture
def clip(page):
    return Tab(page, "clip").upload(CLIP).ask(BOTTLE)


@pytest.fixture
def photo(page):
    return Tab(page, "photo").upload(DOGS).ask("the dog on the left")


@contextmanager
def busy_with(app, clip):
    jobs = [running_job(app, clip) for _ in range(CLIPS.workers)]
    try:
        yield
        assert not any(job.done() for job in jobs)
    finally:
        for job in jobs:
            job.cancel()


def test_a_clip_gives_its_moment_and_a_window_plays(clip):
    assert overlap(clip.moment(), SCENES["bottle"]) > 0.7
    scores = clip.panel("scores")
    scores.get_by_role("spinbutton").fill("5")
    scores.get_by_role("spinbutton").press("Enter")
    expect(scores.locator(".selected[data-proposal='4']")).to_be_visible()
    click_middle(scores.locator("[data-proposal='0']"))
    expect(scores.locator(".selected[data-proposal='0']")).to_be_visible()
    expect(scores.locator(".word")).to_have_count(6)
    assert scores.locator(".window.neighbour").count() > 0
    clip.page.wait_for_function(
        "(v) => !v.paused && v.currentTime > 12", arg=clip.view.locator("video").element_handle()
    )
    assert 55 < float(clip.view.evaluate("(e) => e.style.getPropertyValue('--playhead')").rstrip("%")) < 90


def test_a_photo_gives_its_box_and_a_click_selects_another(photo):
    assert overlap(photo.box(photo.view.locator(".stage .box.answer"), (1200, 900)), LEFT_DOG) > 0.6
    mark = photo.panel("scores").locator("[data-proposal='1']")
    mark.scroll_into_view_if_needed()
    box = mark.bounding_box()
    photo.page.mouse.click(box["x"] + box["width"] - 0.5, box["y"] + box["height"] / 2)
    expect(mark).to_have_class(re.compile("selected"))
    photo.ask("the dog on the right")
    assert overlap(photo.box(photo.view.locator(".stage .box.answer"), (1200, 900)), RIGHT_DOG) > 0.6


def test_the_verdict_leads_with_how_sure_it_is_and_shows_a_tie(photo):
    expect(photo.view.locator("h2")).to_have_text(re.compile(r"Found it: \d+% sure"))
    expect(photo.view.locator(".parts .word")).to_have_text(["dog", "left"])
    expect(photo.ask("a dog").view.locator("h2")).to_contain_text("One of these 2")
    expect(photo.view.locator(".stage .box.answer")).to_have_count(2)
    expect(photo.ask("both dogs").view.locator("h2")).to_contain_text("Found 2")


def test_critical_sets(photo):
    panel = photo.panel("critical")
    expect(panel.locator(".box.critical")).to_have_count(12)
    expect(panel.locator(".reading")).to_contain_text("holds here")
    panel.get_by_role("slider").press("ArrowLeft")
    expect(panel.locator(".box.critical")).to_have_count(11)
    panel.get_by_role("combobox").select_option("gradient_sum")
    expect(panel.locator("[data-method=gradient_sum] .box.inessential")).to_have_count(11)


def test_counterfactuals_are_the_apis_and_can_be_steered(clip, grounder):
    panel = clip.panel("counterfactuals")
    for run in grounder.moment(CLIP, BOTTLE, explain=True).explanation.counterfactuals:
        card = panel.locator(f"[data-run={run.level}-{run.kind}]")
        assert float(card.get_attribute("data-alignment")) == pytest.approx(run.alignment, abs=5e-3)
    panel.get_by_role("button", name="Draw again").click()
    expect(panel.locator("[data-seed='1']")).to_be_visible()
    click_middle(panel.locator(".original [data-proposal='0']"))
    expect(panel.locator("[data-run=feature-destructive] .window.critical")).to_have_count(1)
    expect(panel.locator("[data-run=feature-destructive]")).not_to_contain_text("stays")


def test_another_sentence_and_another_checkpoint_side_by_side(photo):
    photo.panel("reword").get_by_role("textbox").fill("the dog on the right")
    photo.panel("reword").get_by_role("button").click()
    winners = photo.panel("reword").locator(".box.winner")
    expect(winners).to_have_count(2)
    assert overlap(photo.box(winners.last, (1200, 900)), RIGHT_DOG) > 0.6
    photo.panel("checkpoints").get_by_role("button").click()
    expect(photo.panel("checkpoints").locator(".card h4")).to_have_text(["Full training", "MIL loss only"])


def test_nouns_are_boxed_where_they_are_and_can_be_edited(clip):
    clip.wait_for_nouns()
    panel, boxes = clip.panel("nouns"), clip.view.locator(".stage .box")
    expect(panel.get_by_role("textbox")).to_have_value("hand, black bottle")
    expect(panel.locator("polyline")).to_have_count(3)
    expect(panel.locator(".cluster td", has_text="1.00").first).to_be_visible()
    panel.get_by_role("textbox").fill("bottle, pizza")
    panel.get_by_role("textbox").press("Enter")
    panel.get_by_role("button", name="pizza").click()
    clip.wait_for_nouns()
    expect(panel.locator(".presence .yes")).to_have_count(0)
    clip.view.locator("video").evaluate("(v) => new Promise((done) => { v.onseeked = done; v.currentTime = 11.5 })")
    expect(boxes).to_have_text(["bottle"])
    assert overlap(clip.box(boxes, (640, 480)), BOTTLE_AT_11_5) > 0.6
    clip.view.locator("video").evaluate("(v) => { v.currentTime = 2 }")
    expect(boxes).to_have_count(0)


def test_a_clips_exports(clip):
    clip.wait_for_nouns()
    start, end = clip.moment()
    exported = json.loads(clip.download("JSON").read_text())
    assert (exported["moments"][0]["start"], len(exported["objects"])) == (pytest.approx(start, abs=0.05), 2)
    assert Image.open(clip.download("Figures")).format == "PNG"
    first_frames = []
    for label in ("Trimmed moment", "Clip with boxes"):
        with av.open(str(clip.download(label))) as container:
            assert container.streams.video[0].codec_context.name == "h264"
            assert container.duration / av.time_base == pytest.approx(end - start, abs=0.1)
            first_frames.append(next(container.decode(video=0)).to_ndarray(format="rgb24").astype(int))
    plain, boxed = (((frame[..., 1] - frame[..., 0]) > 90).sum() for frame in first_frames)
    assert plain < 50 < 1000 < boxed


def test_text_stays_text_and_no_match_is_a_guess(photo):
    photo.ask("<b>tractor</b> for $5 or $6 ${1+1}")
    assert photo.view.locator("b").count() == 0
    expect(photo.view.locator("h2")).to_have_text("Nothing here matches well")
    expect(photo.view.locator(".stage .box.guess")).to_be_visible()
    assert Image.open(photo.download("Photo with its box")).size == (1200, 900)


def test_a_new_upload_clears_the_old_results(photo):
    photo.upload(TABLE)
    expect(photo.view.locator(".verdict")).to_contain_text("Now type a sentence")
    expect(photo.view.locator(".panel")).to_have_count(0)


def test_a_sentence_takes_over_the_encoding_and_stop_keeps_its_provisional_answer(page, hour):
    tab, status = Tab(page, "clip").upload(hour), page.locator("#clip-status")
    expect(status).to_contain_text("Watching the clip")
    expect(tab.type("a dog").view.locator(".provisional")).to_contain_text("Provisional")
    expect(status).to_contain_text("Watching the clip")
    page.locator("#clip-stop").click()
    expect(status).not_to_contain_text("Watching the clip")
    expect(tab.view.locator(".provisional .seen").first).to_be_visible()
    assert overlap(tab.upload(CLIP).ask(BOTTLE).moment(), SCENES["bottle"]) > 0.7


def test_stop_withdraws_an_export_that_was_on_its_way(clip):
    clip.wait_for_nouns()
    exports, downloads, held = clip.panel("exports"), [], []
    clip.page.on("download", lambda download: downloads.append(download.suggested_filename))
    clip.page.route("**/queue/join*", lambda route: held.append(route), times=1)
    with clip.page.expect_request(re.compile("queue/join")):
        exports.get_by_role("button", name="JSON").click()
    exports.get_by_role("button", name="Trimmed moment").click()  # the browser holds this one back
    with clip.page.expect_response(re.compile("run/predict")):
        clip.page.locator("#clip-stop").click()
    expect(exports).not_to_contain_text("Writing")
    with clip.page.expect_response(lambda r: "queue/join" in r.url and '"moment"' in r.request.post_data):
        held[0].continue_()
    clip.download("Figures")
    assert downloads == ["figures.png"]


def test_examples_and_photos_do_not_wait_for_clips(app, page, hour):
    with busy_with(app, hour):
        page.get_by_role("button", name=BOTTLE).click()
        Tab(page, "clip").wait_for_nouns()
        tab = Tab(page, "photo").upload(DOGS).ask("the dog on the left")
        answer = Client(app, verbose=False).predict(handle_file(DOGS), "the dog on the right", api_name="/region")
    assert overlap(tab.box(tab.view.locator(".stage .box.answer"), (1200, 900)), LEFT_DOG) > 0.6
    assert overlap(answer["regions"][0]["box"], RIGHT_DOG) > 0.6


def test_faults_get_a_message(page):
    tab = Tab(page, "clip")
    expect(tab.type("a dog").view.get_by_role("alert")).to_contain_text("Upload a file first")
    expect(tab.upload(DOGS).view.get_by_role("alert")).to_contain_text("This is a photo")
    expect(tab.upload(CLIP).type(" ").view.get_by_role("alert")).to_contain_text("sentence is empty")
    assert overlap(tab.ask(BOTTLE).moment(), SCENES["bottle"]) > 0.7


@pytest.mark.parametrize(
    ("codec", "copy"), [("h264", "repackaged"), ("libx265", "repackaged|transcoded"), ("mpeg4", "transcoded")]
)
def test_a_sideways_phone_video_plays_upright(page, grounder, tmp_path, codec, copy):
    frames = [np.rot90(frame) for frame in grounder.clip(CLIP).frames([n + 0.5 for n in range(8, 14)], (320, 240))]
    phone = write_video(
        tmp_path / "été 動画 #1 100%.MOV", frames, 1, codec=codec, tune=lambda s: s.set_display_rotation(-90)
    )
    tab = Tab(page, "clip").upload(phone).ask("a white cockatoo")
    assert overlap(tab.moment(), (0, 3)) > 0.6
    page.wait_for_function(
        "(v) => v.videoWidth === 320 && v.videoHeight === 240", arg=tab.view.locator("video").element_handle()
    )
    expect(tab.view.locator("video")).to_have_attribute("src", re.compile(copy))
    expect(tab.view.locator("video")).to_have_js_property("currentTime", tab.moment()[0] + 0.5)
    expect(tab.view.locator(".cover")).to_be_hidden()


def test_an_example_at_phone_width(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.get_by_role("button", name=BOTTLE).click()
    Tab(page, "clip").wait_for_nouns()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
