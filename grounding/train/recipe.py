"""Every setting of a training run. Each field is also a flag of `python -m grounding.train`."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from grounding.core.tasks import LEVELS, Attribution, FrameLoss, Level, Negatives, Task

Preset = Literal["default", "paper"]


def setting(default: Any, meaning: str, least: float = 0) -> Any:
    return field(default=default, metadata={"help": meaning, "least": least})


@dataclass(frozen=True)
class Recipe:
    seed: int = setting(0, "reproduces the run")
    max_media: int = setting(0, "use only the first N media files; 0 for all")
    max_sentences: int = setting(0, "use only the first N sentences of each file; 0 for all")
    epochs: float = setting(4.0, "passes over the pairs with the MIL loss")
    batch_size: int = setting(16, "pairs in a step, for each process", least=2)
    learning_rate: float = setting(2e-3, "of the MIL phase")
    decay: bool = setting(True, "let the learning rate fall to zero in each phase")
    weight_decay: float = setting(0.01, "of AdamW")
    hidden: int = setting(64, "width of the network", least=2)
    dropout: float = setting(0.1, "on the learned features")
    margin: float = setting(0.2, "of the MIL ranking loss")
    mil_weight: float = setting(0.3, "of the paper's MIL loss")
    target_weight: float = setting(1.0, "of the label-free targets; 0 leaves the papers' losses alone")
    found_prior: float = setting(0.7, "share of questions assumed to be about something in view, for calibration")
    new_words: int = setting(0, "learn up to this many nouns that the encoders do not know")

    top_n: int = setting(3, "VGN, IGN: scores averaged into the alignment", least=1)
    diversity_weight: float = setting(0.01, "VGN, IGN: beta of Eq. 2")
    negatives: Negatives = setting("random", "VGN, IGN: hard negative mining or proposal masking, as in Table 5")
    ccl_epochs: float = setting(1.0, "VGN, IGN: passes with counterfactual contrastive learning")
    ccl_learning_rate: float = setting(5e-4, "VGN, IGN: of the CCL phase")
    ccl_keeps_mil: bool = setting(True, "VGN, IGN: keep the MIL loss during CCL")
    strategies: tuple[Level, ...] = setting(LEVELS, "VGN, IGN: the levels that CCL transforms at")
    transformations: int = setting(3, "VGN, IGN: J, taken from the strategies in turn", least=1)
    set_size: int = setting(32, "VGN, IGN: M", least=1)
    attribution: Attribution = setting("gradient_x_activation", "VGN, IGN: gradient_sum is Eq. 3")
    rank_weight: float = setting(0.3, "VGN, IGN: of Eq. 4")
    rank_margin: float = setting(0.2, "VGN, IGN: of Eq. 4")
    consistency_weight: float = setting(0.06, "VGN, IGN: lambda of Eq. 6")
    temperature: float = setting(0.5, "VGN, IGN: tau of Eq. 5", least=0.01)
    bank_size: int = setting(100, "VGN, IGN: B", least=1)
    momentum: float = setting(0.9, "VGN, IGN: alpha of the memory banks")
    average_banks: bool = setting(False, "VGN, IGN: average features into the banks, and do not keep samples")
    paper_windows: bool = setting(False, "VGN: six widths over 256 steps")
    steps_per_second: float = setting(0.0, "VGN, with those widths: resample the features; 0 leaves them")
    clipped_windows: bool = setting(True, "VGN, with those widths: also those that run past the end, cut off there")
    linear_scores: bool = setting(False, "VGN, IGN: no sigmoid in the alignment")
    mirror: bool = setting(
        False, "VGN, without targets: play half of the clips backwards, so that no place is favoured"
    )

    frame_loss: FrameLoss = setting("full", "frame-MIL: a row of the paper's Table 1")
    frames: int = setting(5, "frame-MIL: frames sampled from a clip", least=2)
    cluster_weight: float = setting(0.1, "frame-MIL: lambda of Eq. 14")
    zhou_balance: float = setting(0.9, "frame-MIL: lambda of Eq. 15")
    classes: tuple[str, ...] = setting((), "frame-MIL: train on these nouns only (finite-class training)")


# These are built into a model, so fine-tuning cannot change them.
BUILT_IN = "hidden dropout top_n bank_size paper_windows steps_per_second clipped_windows linear_scores".split()


def for_fine_tuning(recipe: Recipe) -> Recipe:
    """Small steps, so that a few pairs cannot undo what many taught."""
    return replace(
        recipe,
        epochs=2,
        learning_rate=recipe.learning_rate / 50,
        ccl_learning_rate=recipe.ccl_learning_rate / 10,
        new_words=32,
    )


def preset(name: Preset, task: Task) -> Recipe:
    if name == "default":
        return {
            "moment": Recipe(
                epochs=5,
                ccl_epochs=0.15,
                batch_size=8,
                learning_rate=4e-3,
                hidden=48,
                mil_weight=0.02,
                found_prior=0.68,
            ),
            "region": Recipe(
                set_size=12,
                batch_size=8,
                epochs=4,
                ccl_epochs=0.15,
                learning_rate=8e-3,
                mil_weight=0.1,
                found_prior=0.5,
            ),
            "objects": Recipe(batch_size=8, ccl_epochs=0, found_prior=0.64),
        }[task]
    # Neither paper gives its number of epochs, and the CCL paper's text gives no width or batch size.
    paper = Recipe(epochs=10, decay=False, weight_decay=0, mil_weight=1, target_weight=0, learning_rate=1e-3)
    if task == "objects":
        return replace(
            paper, batch_size=8, hidden=512, learning_rate=0.01, margin=10, cluster_weight=4.13, ccl_epochs=0
        )
    paper = replace(
        paper,
        hidden=256,
        margin=1.0,
        ccl_epochs=10,
        ccl_keeps_mil=False,
        average_banks=True,
        attribution="gradient_sum",
        rank_weight=1,
        rank_margin=0.6,
        consistency_weight=0.2,
        set_size=12,
    )
    if task == "region":
        return paper
    # docs/results.md shows what each of these changes is for.
    return replace(
        paper,
        hidden=64,
        epochs=8,
        decay=True,
        paper_windows=True,
        linear_scores=True,
        steps_per_second=2,
        clipped_windows=False,
        mirror=True,
        ccl_epochs=2,
        ccl_learning_rate=3e-4,
        ccl_keeps_mil=True,
        rank_weight=0.2,
        average_banks=False,
        attribution="gradient_x_activation",
        set_size=4,
    )
