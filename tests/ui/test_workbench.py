"""What one tab's actions cost: the answer waits for no transcoding, and no frame is decoded twice."""

import shutil

import pytest

from grounding import Grounder
from grounding.core.errors import GroundingError
from grounding.core.progress import silent
from grounding.media import isolation, motion, playable, video
from grounding.ui.server import load_grounders
from grounding.ui.workbench import Question, Workbench
from tests.support import CLIP, ROOT, write_video


@pytest.fixture
def bench(tmp_path):
    return Workbench("moment", {"": Grounder(cache=tmp_path / "features")})


@pytest.fixture
def jobs(monkeypatch):
    """The functions that were sent to decoder processes."""
    sent, stream = [], isolation.stream
    monkeypatch.setattr(isolation, "stream", lambda job, *given, **how: sent.append(job) or stream(job, *given, **how))
    return sent


def two_seconds(grounder, path, **how):
    path.parent.mkdir(exist_ok=True)
    return write_video(path, list(grounder.clip(CLIP).frames([8.5, 11.5], (160, 120))), 1, **how)


def test_the_answer_does_not_wait_for_the_player(bench, grounder, jobs, tmp_path):
    upload, question = two_seconds(grounder, tmp_path / "old.avi", codec="mpeg4"), Question("a white cockatoo")
    [opened] = bench.open(upload, silent)
    assert opened["media"]["url"] is None
    assert next(bench.ask(upload, question, silent))["answer"]["moments"][0]["start"] == 0
    assert playable.write_transcoded not in jobs
    *_, last = bench.transcode(upload, question, silent)
    assert last["player"]["url"].endswith("transcoded.mp4")


def test_a_clip_that_the_muxer_refuses_is_still_answered(bench, grounder, monkeypatch, tmp_path):
    upload, stream, tries = two_seconds(grounder, tmp_path / "a.mp4"), isolation.stream, []

    def refusing(job, *given):
        if job is playable.write_repackaged:
            tries.append(job)
            raise GroundingError("damaged")
        return stream(job, *given)

    monkeypatch.setattr(isolation, "stream", refusing)
    assert [part["media"]["url"] for _ in range(2) for part in bench.open(upload, silent)] == [None, None]
    assert len(tries) == 1


def test_boxes_come_frame_by_frame_with_stills_from_the_same_decoding(bench, grounder, jobs, tmp_path):
    first, second = (two_seconds(grounder, tmp_path / visitor / "a.mp4") for visitor in "12")
    for upload, stills_so_far in ((first, [1, 2, 3, 4]), (second, [4])):  # the second finds its boxes in the cache
        jobs.clear()
        parts = list(bench.box_nouns(upload, Question("a bird"), silent))
        assert [len(part["objects"]["stills"]) for part in parts] == stills_so_far
        assert len(list(upload.parent.rglob("still-*.jpg"))) == 4
        assert jobs.count(video.frames_at) + jobs.count(motion.flows_and_frames) == 1


@pytest.mark.parametrize(
    ("model", "task", "first"),
    [
        ("vgn", "region", "Full training"),
        ("ign", "region", "Yours (mine)"),
        ("frame_mil", "moment", "Yours (mine), with the bundled VGN"),
    ],
)
def test_a_folders_name_is_not_lent_to_a_bundled_model(tmp_path, model, task, first):
    (mine := tmp_path / "mine").mkdir()
    shutil.copy(ROOT / "checkpoints" / f"{model}.safetensors", mine)
    names = list(Workbench(task, load_grounders(mine, [mine], False, tmp_path)).grounders)
    assert (names[0], len(names)) == (first, 2 if first == "Full training" else 4)
