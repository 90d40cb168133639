"""What a run starts from: nothing, or a trained model."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grounding.core.errors import GroundingError
from grounding.core.files import bundled, content_digest
from grounding.core.tasks import TITLES, Task
from grounding.models import storage
from grounding.models.building import Model
from grounding.models.storage import Provenance


class Start(NamedTuple):
    model: Model
    provenance: Provenance
    name: str
    digest: str

    @staticmethod
    def of(init: str, task: Task) -> "Start | None":
        """From `--init`."""
        if init == "none":
            return None
        path = storage.path_in(bundled("checkpoints") if init == "bundled" else Path(init), task)
        if not path.is_file():
            raise GroundingError(f"--init must be bundled, none or a folder with a {path.name}, and {init} has none.")
        name = (
            f"the bundled {TITLES[task]}"
            if init == "bundled"
            else f"the {TITLES[task]} in {path.resolve().parent.name}"
        )
        return Start(*storage.load(path, task), name, content_digest(path))

    def passed_on(self, own: Provenance) -> Provenance:
        """The terms of the data that it learnt from bind whatever is made of it."""
        terms = dict.fromkeys(filter(None, (*own.terms.split("; "), *self.provenance.terms.split("; "))))
        return replace(own, terms="; ".join(terms), started_from=self.name)

    def announcement(self) -> str:
        terms = f" The result carries its terms: {self.provenance.terms}." * bool(self.provenance.terms)
        return f"Fine-tuning {self.name}.{terms} To start from nothing, give --init none."
