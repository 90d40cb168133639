import pytest
import torch
from safetensors.torch import load_file

from grounding.api import Grounder
from grounding.errors import GroundingError
from grounding.models import checkpoint
from grounding.names import TASKS
from tests.support import ROOT, tiny_moment


@pytest.fixture
def saved(tmp_path):
    network, _ = tiny_moment()
    checkpoint.save(network, checkpoint.Provenance(["pairs.csv"], 3), tmp_path / "vgn.safetensors")
    return network, tmp_path / "vgn.safetensors"


def test_round_trip_keeps_banks_config_and_provenance(saved):
    network, path = saved
    loaded, provenance = checkpoint.load(path, "moment")
    torch.testing.assert_close(loaded.state_dict(), network.state_dict())
    assert (loaded.config, provenance.data) == (network.config, ["pairs.csv"])


@pytest.mark.parametrize(
    "damage", [lambda b: b[:-100], lambda b: b"", lambda b: b[:-8] + b"\1" * 8, lambda b: b"text" * 9]
)
def test_damage_is_named(saved, damage):
    saved[1].write_bytes(damage(saved[1].read_bytes()))
    with pytest.raises(GroundingError, match="damaged"):
        checkpoint.load(saved[1], "moment")


def test_a_newer_format_is_named(saved, monkeypatch):
    monkeypatch.setattr(checkpoint, "FORMAT_VERSION", 0)
    with pytest.raises(GroundingError, match="newer version"):
        checkpoint.load(saved[1], "moment")


def test_a_folder_may_hold_one_model_but_not_none(saved):
    grounder = Grounder(saved[1].parent)
    assert grounder.networks["moment"].config.hidden == 8
    assert set(grounder.networks) == set(TASKS)
    with pytest.raises(GroundingError, match="no checkpoint"):
        Grounder(saved[1].parent / "typo")


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("folder", ["checkpoints", "checkpoints/mil-only"])
def test_bundled_checkpoints_are_small_and_say_where_they_came_from(folder, task):
    path = checkpoint.path_in(ROOT / folder, task)
    network, provenance = checkpoint.load(path, task)
    assert path.stat().st_size < 10_000_000
    assert network.config.encoders
    assert provenance.data
    assert "non-commercial" in provenance.terms


@pytest.mark.parametrize("task", TASKS)
def test_files_of_format_1_open_whole(task):
    """These files stand for what users have stored. Never write them again."""
    path = checkpoint.path_in(ROOT / "tests" / "models" / "format-1", task)
    network, provenance = checkpoint.load(path, task)
    torch.testing.assert_close(network.state_dict(), load_file(path))
    assert (network.config.hidden, provenance.data, provenance.terms) == (8, ["pairs.csv"], "any use")
