"""Any supported annotation file to rows."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from grounding.core.errors import GroundingError
from grounding.data import public
from grounding.data.manifest import read_manifest
from grounding.data.rows import BadRow, Row, read_text
from grounding.data.tables import read_table

PROBLEMS_SHOWN = 20


def read_rows(
    path: Path, *, labelled: bool, media: Path | None = None, split: str = "train", must_exist: bool = False
) -> list[Row | BadRow]:
    """Rows in the file's order. Their files are looked for in `media` first. `split` picks one of a public set's.

    `must_exist` makes a missing media file a bad row, but not in a public set: nobody has all of their videos.
    """
    suffix, folders = path.suffix.lower(), [media, path.parent] if media else [path.parent]
    try:
        if suffix in (".p", ".json") or (suffix == ".txt" and public.CHARADES_LINE.match(read_text(path).lstrip())):
            rows = list(_read_public(path, public.media_finder(folders[0]), split))
            rows = [replace(row, labels=None) if isinstance(row, Row) and not labelled else row for row in rows]
        elif suffix in (".xlsx", ".xls", ".ods", ".numbers"):
            raise GroundingError(f"{path} is a workbook. Save the sheet as CSV.")
        else:
            rows = list(
                read_table(path, folders, labelled)
                if suffix in (".csv", ".tsv", ".txt", ".tab")
                else read_manifest(path, folders, labelled)
            )
            rows = [_with_media(row) if must_exist else row for row in rows]
    except OSError as error:
        raise GroundingError(f"{error.filename or path}: {error.strerror}.") from None
    if not rows:
        raise GroundingError(
            f"{path} has no rows" + (f" in the split `{split}`." if suffix in (".p", ".json") else ".")
        )
    return rows


def _read_public(path: Path, locate: public.Locate, split: str) -> Iterator[Row | BadRow]:
    if path.suffix.lower() == ".txt":
        return public.read_charades(path, locate)
    return (public.read_refcoco if path.suffix.lower() == ".p" else public.read_json_set)(path, locate, split)


def _with_media(row: Row | BadRow) -> Row | BadRow:
    if isinstance(row, Row) and not os.path.isfile(row.media):
        return BadRow(row.origin, f"There is no file called {row.media}.")
    return row


def all_good(rows: Iterable[Row | BadRow]) -> list[Row]:
    """The rows, or one error that lists the bad ones."""
    listed = list(rows)
    if bad := [str(row) for row in listed if isinstance(row, BadRow)]:
        more = [f"...and {len(bad) - PROBLEMS_SHOWN} more."] if len(bad) > PROBLEMS_SHOWN else []
        raise GroundingError(
            "\n".join([f"{len(bad)} of {len(listed)} rows cannot be used:", *bad[:PROBLEMS_SHOWN], *more])
        )
    return [row for row in listed if isinstance(row, Row)]
