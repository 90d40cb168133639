from dataclasses import dataclass, field

from grounding.encoders.frozen import EncoderNames
from grounding.names import Task


@dataclass(frozen=True)
class ModelConfig:
    """All that is needed to rebuild a network. It is stored in the checkpoint."""

    task: Task
    encoders: EncoderNames | None = field(default_factory=EncoderNames)  # None: stored features and GloVe
    visual_dim: int = 768  # of a step, or of a box
    word_dim: int = 768
    hidden: int = 64
    dropout: float = 0.1
    top_n: int = 3  # scores averaged into the alignment
    bank_size: int = 100  # B
    paper_windows: bool = False  # VGN: six widths over 256 steps
    finite_classes: bool = False  # frame-MIL: words are embedded without the BiLSTM

    @property
    def zero_shot(self) -> bool:
        """Whether pictures and text share a space, so that the network can start from their similarity."""
        return self.encoders is not None
