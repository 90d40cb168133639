"""A CSV or TSV of media and sentences, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from grounding.core.errors import GroundingError
from grounding.data.label_columns import labels_in
from grounding.data.manifest import row_from
from grounding.data.rows import BadRow, Row, read_text

# For each column, its accepted headings, the preferred first.
MEDIA_KINDS = ("media", "file", "video", "clip", "image", "photo", "img", "picture")
MEDIA_HEADINGS = (
    *("media", "file", "filename", "filepath", "path", *MEDIA_KINDS),
    *(kind + what for what in ("path", "filepath", "file", "filename", "name") for kind in MEDIA_KINDS),
)
TEXT_KINDS = ("sentence", "caption", "text", "description", "query", "expression", "prompt", "comment")
SENTENCE_HEADINGS = (*TEXT_KINDS, *(kind + ending for ending in ("s", "text") for kind in TEXT_KINDS))


def read_table(path: Path, folders: Sequence[Path], labelled: bool) -> Iterator[Row | BadRow]:
    text = read_text(path)
    for delimiter in ",;\t|":
        records = _records(text, delimiter)
        for _, header in records:  # anything above the header is a title
            media, sentence = _column(header, MEDIA_HEADINGS), _column(header, SENTENCE_HEADINGS)
            if media is not None and sentence is not None:
                return _rows(path, folders, records, header, media, sentence, labelled)
    raise GroundingError(f"{path} has no header row that names both columns. Call them `media` and `sentence`.")


def _rows(
    path: Path,
    folders: Sequence[Path],
    records: Iterator[tuple[int, list[str]]],
    header: list[str],
    media: int,
    sentence: int,
    labelled: bool,
) -> Iterator[Row | BadRow]:
    for number, cells in records:
        origin = f"{path}, line {number}"
        if cells == header:
            continue
        if len(cells) > len(header):
            yield BadRow(origin, "This row has more cells than the header. Put its sentence in double quotes.")
        elif any(_swallowed_a_row(cell) for cell in cells):
            yield BadRow(origin, "A double quote opens here and runs into the next rows. Close it or remove it.")
        else:
            cells = cells + [""] * (len(header) - len(cells))
            try:
                labels = labels_in(dict(zip(map(_name, header), cells, strict=True))) if labelled else {}
            except GroundingError as error:
                yield BadRow(origin, str(error))
            else:
                yield row_from(
                    {"media": cells[media], "sentence": cells[sentence], **labels}, origin, folders, labelled
                )


def _swallowed_a_row(cell: str) -> bool:
    return bool(re.search(r"\n.*\.\w{2,4}\"?([,;\t|]|$)", cell))


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each non-empty record, without trailing empty cells, and the line that it starts on."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for record in reader:
        cells = [cell.strip() for cell in record]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield line, cells
        line = reader.line_num + 1


def _name(heading: str) -> str:
    """Without a unit in brackets, as in "Start (s)"."""
    return re.sub(r"\((s|secs?|seconds|px|pixels)\)|[\W_]", "", heading.casefold())


def _column(header: list[str], headings: tuple[str, ...]) -> int | None:
    names = list(map(_name, header))
    return next((names.index(heading) for heading in headings if heading in names), None)
