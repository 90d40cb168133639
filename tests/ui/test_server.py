"""The public endpoints, many visitors, and what the server keeps."""

import sys
import time
import types
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import gradio as gr
import pytest
from gradio_client import Client, handle_file
from gradio_client.exceptions import AppError
from PIL import Image

from grounding.features.uploads import Clip
from grounding.results import ObjectFrame
from grounding.ui import zero_gpu
from grounding.ui.overlays import box_at
from grounding.ui.storage import Storage
from grounding.ui.visits import Abandoned, Visits
from tests.support import BOTTLE_AT_11_5, CLIP, DOGS, LEFT_DOG, RIGHT_DOG, SCENES, overlap, write_video


def test_the_three_endpoints_and_no_others(app, grounder, tmp_path):
    client = Client(app, verbose=False)
    assert set(client.view_api(return_format="dict")["named_endpoints"]) == {"/moment", "/region", "/objects"}
    best = client.predict(handle_file(CLIP), "a white cockatoo", api_name="/moment")["moments"][0]
    assert overlap((best["start"], best["end"]), SCENES["bird"]) > 0.7
    assert (
        len(client.predict(handle_file(DOGS), "a dog", True, api_name="/region")["explanation"]["counterfactuals"]) == 6
    )
    still = write_video(tmp_path / "still.mp4", list(grounder.clip(CLIP).frames([11.5], (640, 480))))
    [bottle] = client.predict(handle_file(still), "a bottle", api_name="/objects")["objects"]
    assert overlap(bottle["frames"][0]["box"], BOTTLE_AT_11_5) > 0.6
    assert "empty" in client.predict(handle_file(DOGS), "", api_name="/region")["error"]


def test_eight_visitors_each_get_their_own_answer(app, tmp_path):
    def visit(number):
        scale, (side, box) = 0.5 + number / 10, [("left", LEFT_DOG), ("right", RIGHT_DOG)][number % 2]
        size, path = (round(1200 * scale), round(900 * scale)), tmp_path / str(number) / "photo.jpg"
        path.parent.mkdir()
        Image.open(DOGS).resize(size).save(path)
        answer = Client(app, verbose=False).predict(handle_file(path), f"the dog on the {side}", api_name="/region")
        return (
            tuple(answer["size"]) == size and overlap(answer["regions"][0]["box"], [edge * scale for edge in box]) > 0.6
        )

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(visit, range(8))) == [True] * 8


def test_an_address_is_neither_downloaded_nor_relayed(app):
    with pytest.raises(AppError, match="does not fetch"):
        Client(app, verbose=False).predict(handle_file(f"{app}config"), "a dog", api_name="/region")
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.urlopen(f"{app}gradio_api/file={app}config")
    assert b"does not fetch" in refusal.value.read()


def test_the_feature_cache_is_not_served(app, cache):
    feature = next((cache / "app" / "features").rglob("*.safetensors"))
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{app}gradio_api/file={feature}")


def test_sweeping_bounds_age_and_size_and_keeps_the_examples(tmp_path):
    storage = Storage(tmp_path)
    old, new, example = (
        storage.served / "a" / "old",
        storage.features / "new",
        storage.example_features / "ab" / "c.safetensors",
    )
    for path in (old, new, example):
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(b"12345")
        time.sleep(0.02)
    storage.sweep(most_bytes=7)
    assert (old.exists(), new.exists()) == (False, True)
    storage.sweep(keep_s=0)
    assert not list(storage.served.iterdir())
    assert [path.name for path in storage.features.rglob("*.*")] == ["c.safetensors"]
    assert not new.exists()


def test_leaving_stops_the_encoding_and_caches_no_half(grounder, tmp_path):
    visits = Visits()
    visit = visits.of("session")
    visit.upload, reports = "clip", []

    def progress(fraction, doing):
        reports.append(fraction)
        visit.check("clip")
        visits.end("session")

    clip = Clip(CLIP, type(grounder)(cache=tmp_path).encoders("moment"))
    before = set(tmp_path.rglob("*.*"))
    with pytest.raises(Abandoned):
        clip.steps(progress)
    assert len(reports) == 2
    assert set(tmp_path.rglob("*.*")) == before


@pytest.mark.parametrize(("time_s", "left"), [(-1, 0), (0.25, 2.5), (1.4, 10), (1.6, None), (9, None)])
def test_boxes_glide_and_vanish(time_s, left):
    frames = [ObjectFrame(t, (10 * t, 0, 50, 50), 1, 1, t < 2, 1, 1) for t in range(3)]
    assert box_at(frames, time_s) == (left if left is None else (left, 0, 50, 50))


def test_zero_gpu_takes_large_batches_and_falls_back_without_quota(monkeypatch):
    monkeypatch.setitem(sys.modules, "spaces", types.SimpleNamespace(GPU=lambda duration: lambda function: function))

    def on_gpu(pixels):
        if len(pixels) > 9:
            raise gr.Error("quota")
        return "gpu"

    encode = zero_gpu._routed(lambda pixels: "cpu", on_gpu, 6)
    assert [encode([0] * size) for size in (1, 6, 10)] == ["cpu", "gpu", "cpu"]
