from dataclasses import replace

import pytest
import torch

from grounding.answers.grounder import Grounder
from grounding.core.errors import GroundingError
from grounding.core.tasks import TASKS
from grounding.encoders.settings import EncoderSettings, SiglipSettings
from grounding.models import storage
from grounding.models.config import Scales
from tests.support import ROOT, tiny_moment


@pytest.fixture
def saved(tmp_path):
    network, _ = tiny_moment()
    storage.save(network, storage.Provenance(["pairs.csv"], 3), tmp_path / "vgn.safetensors")
    return network, tmp_path / "vgn.safetensors"


def test_round_trip_keeps_banks_config_and_provenance(saved):
    network, path = saved
    loaded, provenance = storage.load(path, "moment")
    torch.testing.assert_close(loaded.state_dict(), network.state_dict())
    assert (loaded.config, provenance.data) == (network.config, ["pairs.csv"])


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-100], lambda b: b"", lambda b: b[:-8] + b"\1" * 8, lambda b: b"text" * 9]
)
def test_damage_is_named(saved, damage):
    saved[1].write_bytes(damage(saved[1].read_bytes()))
    with pytest.raises(GroundingError, match="damaged"):
        storage.load(saved[1], "moment")


def test_a_newer_format_is_named(saved, monkeypatch):
    monkeypatch.setattr(storage, "FORMAT_VERSION", 0)
    with pytest.raises(GroundingError, match="newer version"):
        storage.load(saved[1], "moment")


def test_a_folder_may_hold_one_model_but_not_none(saved):
    grounder = Grounder(saved[1].parent)
    assert grounder.models["moment"].config.hidden == 8
    assert set(grounder.models) == set(TASKS)
    with pytest.raises(GroundingError, match="no checkpoint"):
        Grounder(saved[1].parent / "typo")


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("folder", ["checkpoints", "checkpoints/untrained", "checkpoints/mil", "checkpoints/mil-ccl"])
def test_bundled_checkpoints_are_small_and_say_where_they_came_from(folder, task):
    path = storage.path_in(ROOT / folder, task)
    network, provenance = storage.load(path, task)
    assert path.stat().st_size < 10_000_000
    assert network.config.encoders
    assert provenance.data
    assert "non-commercial" in provenance.terms


def test_scales_and_preprocessing_travel_in_the_checkpoint(tmp_path):
    model, _ = tiny_moment()
    encoders = EncoderSettings(SiglipSettings(crop_side=96))
    model.config = replace(model.config, encoders=encoders, scales=Scales(frame_similarity=7))
    storage.save(model, storage.Provenance(), tmp_path / "vgn.safetensors")
    grounder = Grounder(tmp_path)
    assert grounder.models["moment"].prior.scales.frame_similarity == 7
    assert grounder.encoders("moment").siglip.settings.crop_side == 96
