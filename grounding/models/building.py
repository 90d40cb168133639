"""Which prior goes with which network. Stored features share no space with words, so give no starting score."""

import torch
from torch import nn

from grounding.models.ccl.ign import IGN
from grounding.models.ccl.vgn import VGN
from grounding.models.config import ModelConfig
from grounding.models.frame_mil.network import FrameMIL
from grounding.models.priors.composed import Prior, ProposalModel
from grounding.models.priors.moments import MomentPrior
from grounding.models.priors.objects import DetectorPrior, ObjectModel, ObjectPrior
from grounding.models.priors.places import PlacePrior
from grounding.models.priors.regions import RegionPrior

Model = ProposalModel | ObjectModel


def build(config: ModelConfig) -> Model:
    """With encoders, the new model ranks as they do: its correction starts at zero."""
    return _object_model(config) if config.task == "objects" else _proposal_model(config)


def device_of(model: nn.Module) -> torch.device:
    return next(model.parameters()).device


def _proposal_model(config: ModelConfig) -> ProposalModel:
    is_video = config.task == "moment"
    network = (VGN if is_video else IGN)(
        config.visual_dim, config.word_dim, config.hidden, config.dropout, config.top_n
    )
    if not config.encoders:
        return ProposalModel(config, network, Prior() if is_video else PlacePrior(config.hidden))
    _zero(network.scorer)
    return ProposalModel(config, network, MomentPrior(config) if is_video else RegionPrior(config))


def _object_model(config: ModelConfig) -> ObjectModel:
    width = config.visual_dim if config.encoders else config.hidden
    network = FrameMIL(config.visual_dim, config.word_dim, config.hidden, width, config.dropout, config.finite_classes)
    if not config.encoders:
        return ObjectModel(config, network, ObjectPrior())
    _zero(network.word_embedding, network.region_embedding)
    return ObjectModel(config, network, DetectorPrior(config.scales, config.word_dim))


def _zero(*layers: nn.Module) -> None:
    for parameter in (parameter for layer in layers for parameter in layer.parameters()):
        nn.init.zeros_(parameter)
