"""The fixed vocabulary. It is kept apart from torch so that the commands can print their help at once."""

from typing import Literal

Task = Literal["moment", "region", "objects"]
TASKS: tuple[Task, ...] = ("moment", "region", "objects")
MODEL_NAMES: dict[Task, str] = {"moment": "vgn", "region": "ign", "objects": "frame_mil"}
TITLES: dict[Task, str] = {"moment": "VGN", "region": "IGN", "objects": "frame-MIL"}

Attribution = Literal["gradient_x_activation", "gradient_sum"]
Part = Literal["deletion", "heat", "words", "removals"]  # of an explanation, that take time
PARTS: tuple[Part, ...] = ("deletion", "heat", "words", "removals")
View = Literal["scores", "grad-cam", "what-if", "frames", "compare"]
VIEWS: tuple[View, ...] = ("scores", "grad-cam", "what-if", "frames", "compare")
FigureFormat = Literal["png", "svg", "pdf"]
Negatives = Literal["random", "hard", "masked"]
FrameLoss = Literal["dvsa_video", "dvsa_frame", "zhou", "ctxsim", "visclus", "full"]
Level = Literal["feature", "interaction", "relation"]
LEVELS: tuple[Level, ...] = ("feature", "interaction", "relation")
Kind = Literal["robust", "destructive"]
KINDS: tuple[Kind, ...] = ("robust", "destructive")
