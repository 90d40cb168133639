"""What a sentence can say of a thing besides its looks. The reader finds these, and IGN's relation module acts on them.

Each cue is absent, or has one of its values.
"""

from typing import Any

Cues = dict[str, tuple[Any, ...]]

CUES: Cues = {
    "horizontal": ("left", "right", "middle"),
    "vertical": ("top", "bottom"),
    "depth": ("front", "back"),
    "size": ("largest", "smallest", "tallest", "shortest", "large", "small"),
    "number": (2, 3, 4, 5, 6),  # which one in the order; or, of a plural, how many
    "relation": (
        "near",
        "far",
        "left of",
        "right of",
        "above",
        "below",
        "in front of",
        "behind",
        "between",
        "on",
        "with",
    ),
    "landmark_side": ("left", "right"),
    "negation": ("place", "relation", "attribute"),  # which part is denied; size counts as a place
    "plural": (True,),
}
COLOURS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white", "grey")
# IGN is also told what the sentence names, and whether its landmark is of the thing's own kind.
CUE_NAMES = (
    *((name, value) for name, values in CUES.items() for value in values),
    *(("names", what) for what in ("nothing", "attribute", "colour")),
    ("landmark", "alike"),
)

# The same for something that happens in a clip, and VGN.
EVENT_CUES: Cues = {
    "counted_from": ("first", "last"),
    "number": CUES["number"],
    "relation": ("before", "after"),
    "plural": (True,),
}
EVENT_CUE_NAMES = tuple((name, value) for name, values in EVENT_CUES.items() for value in values if name != "plural")
