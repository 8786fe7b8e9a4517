"""The measures as CSV."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from ..model.measures import LENGTHS, NAMES

_COLUMNS = [f"{name}_{'mm' if name in LENGTHS else 'degrees'}" for name in NAMES]


def measures_csv(ears: Iterable[tuple[str, dict[str, Any]]]) -> Iterator[bytes]:
    """A line for each ear's record, given with its photo's name. The byte order mark tells Excel that it is UTF-8."""
    yield "\ufeff".encode() + _line(["photo", "side", "confidence", "scale", *_COLUMNS, "estimated"])
    for photo, ear in ears:
        values = [round(ear["measures"][name], 2) for name in NAMES]
        yield _line(
            [_as_text(photo), ear["side"], ear["confidence"], ear["scale"], *values, " ".join(ear["estimated"])]
        )


def _as_text(name: str) -> str:
    """A spreadsheet takes a cell that starts with a sign for a formula. As a relative path, it names the same file."""
    return f"./{name}" if name.lstrip()[:1] in ("=", "+", "-", "@") or name[:1].isspace() else name


def _line(cells: list[Any]) -> bytes:
    text = io.StringIO()
    # Quoted, a name stays one cell even where the list separator is a semicolon.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
    return text.getvalue().encode(errors="replace")
