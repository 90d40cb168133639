import base64
import io
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from grounding.answers.grounder import Grounder
from grounding.core.files import bundled
from grounding.explain.options import Explain
from grounding.media import isolation, video

THUMBNAIL = (240, 160)


@dataclass(frozen=True)
class Example:
    shows: str
    file: str
    sentence: str
    thumbnail_s: float | None = None  # of a clip

    @property
    def path(self) -> Path:
        return bundled("assets") / self.file

    def thumbnail(self) -> str:
        """As a data URL."""
        if self.thumbnail_s is None:
            image: Image.Image = Image.open(self.path)
        else:
            size = isolation.call(video.probe, self.path).size
            [frame] = isolation.stream(video.frames_at, self.path, [self.thumbnail_s], size)
            image = Image.fromarray(frame)
        ImageOps.fit(image, THUMBNAIL).save(file := io.BytesIO(), "JPEG")
        return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


EXAMPLES = (
    Example("Order", "two-dogs.jpg", "the second dog from the left"),
    Example("A relation", "dinner-table.jpg", "the dish to the left of the bottle"),
    Example("A plural", "two-dogs.jpg", "both dogs"),
    Example("Not there", "coffee.jpg", "a slice of cake"),
    Example("A moment, and its things", "four-scenes.mp4", "a hand holds a black bottle", 13),
    Example("An action in one scene", "cockatoo.mp4", "the bird shows its orange crest", 12),
    Example("A repeated event", "dog-three-times.mp4", "a white dog lies on the floor", 1),
    Example("Which time", "dog-three-times.mp4", "the last time a white dog lies on the floor", 5),
)


def encode_examples(grounder: Grounder) -> None:
    """Fills the grounder's cache with all that the examples need, so that a click on one is answered at once."""
    words = Explain(parts=("words",))
    for example in EXAMPLES:
        if not grounder.models["region" if example.thumbnail_s is None else "moment"].config.encoders:
            continue
        if example.thumbnail_s is None:
            grounder.region(example.path, example.sentence, explain=words)
            continue
        best = grounder.moment(example.path, example.sentence, explain=words).moments[0]
        if grounder.models["objects"].config.encoders:
            grounder.objects(example.path, example.sentence, segment=best.extent)
