"""A CSV or TSV of media and sentences, as a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from grounding.core.errors import GroundingError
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


def read_table(path: Path, folders: Sequence[Path]) -> Iterator[Row | BadRow]:
    text = read_text(path)
    for delimiter in ",;\t|":
        records = _records(text, delimiter)
        for _, header in records:  # anything above the header is a title
            media, sentence = _column(header, MEDIA_HEADINGS), _column(header, SENTENCE_HEADINGS)
            if media is not None and sentence is not None:
                return _rows(path, folders, records, header, media, sentence)
    raise GroundingError(f"{path} has no header row that names both columns. Call them `media` and `sentence`.")


def _rows(
    path: Path,
    folders: Sequence[Path],
    records: Iterator[tuple[int, list[str]]],
    header: list[str],
    media: int,
    sentence: int,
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
            yield row_from({"media": cells[media], "sentence": cells[sentence]}, origin, folders, labelled=False)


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


def _column(header: list[str], headings: tuple[str, ...]) -> int | None:
    names = [re.sub(r"[\W_]", "", cell.casefold()) for cell in header]
    return next((names.index(heading) for heading in headings if heading in names), None)
