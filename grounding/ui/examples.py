from dataclasses import dataclass
from pathlib import Path

from grounding.answers.grounder import Grounder
from grounding.core.files import bundled
from grounding.core.tasks import Task


@dataclass(frozen=True)
class Example:
    task: Task
    file: str
    sentence: str

    @property
    def path(self) -> Path:
        return bundled("assets") / self.file


EXAMPLES = (
    Example("moment", "four-scenes.mp4", "a hand holds a black bottle"),
    Example("moment", "four-scenes.mp4", "a white dog lies on the floor"),
    Example("moment", "four-scenes.mp4", "a yellow box is lifted above a pen"),
    Example("region", "two-dogs.jpg", "the dog on the left"),
    Example("region", "two-dogs.jpg", "the dog not on the left"),
    Example("region", "two-dogs.jpg", "both dogs"),
    Example("region", "dinner-table.jpg", "the bottle on the table"),
    Example("region", "coffee.jpg", "the spoon"),
)


def encode_examples(grounder: Grounder) -> None:
    """Fills the grounder's cache with all that the examples need, so that a click on one is answered at once."""
    for example in EXAMPLES:
        if not grounder.models[example.task].config.encoders:
            continue
        if example.task == "region":
            grounder.region(example.path, example.sentence, explain=True)
            continue
        best = grounder.moment(example.path, example.sentence, explain=True).moments[0]
        if grounder.models["objects"].config.encoders:
            grounder.objects(example.path, example.sentence, segment=(best.start, best.end))
