"""A command's `--out`, which must cost the user no file."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from grounding.core.errors import GroundingError
from grounding.core.files import written_whole


@contextmanager
def opened_for_output(out: Path | None, inputs: Iterable[Path]) -> Iterator[TextIO]:
    """Fails at once if it is going to. A file is replaced only when the new one is whole; a pipe is written to."""
    if out is None or _is_standard_output(out):
        yield sys.stdout
    elif os.path.isdir(out):
        raise GroundingError(f"The output must be a file, and {out} is a folder.")
    elif os.path.exists(out) and not os.path.isfile(out):
        with out.open("w", encoding="utf-8") as pipe:
            yield pipe
    else:
        refuse_inputs(out, inputs)
        with written_whole(out) as partial, partial.open("w", encoding="utf-8") as file:
            yield file


def refuse_inputs(out: Path | None, inputs: Iterable[Path]) -> None:
    if out and os.path.exists(out) and any(os.path.exists(path) and out.samefile(path) for path in inputs):
        raise GroundingError(f"That would overwrite {out}, which this command uses. Give another name.")


def _is_standard_output(path: Path) -> bool:
    with suppress(OSError):
        return os.path.samestat(path.stat(), os.fstat(1))
    return False
