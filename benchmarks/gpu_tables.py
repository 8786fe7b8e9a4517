"""What the two halves of `benchmarks.gpu` share."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

SAMPLE = Path(__file__).resolve().parents[1] / "docs" / "sample.jpg"


class Row(NamedTuple):
    cells: list[str]
    note: str = ""
    fault: str = ""


def print_table(heading: list[str], rows: Iterable[Row]) -> int:
    """Print a Markdown table as its rows come, and then their notes. Return how many have a fault."""
    print(f"| {' | '.join(heading)} |\n{'|---' * len(heading)}|")
    printed = []
    for row in rows:
        print(f"| {' | '.join(row.cells)} |", flush=True)
        printed.append(row)
    print()
    for row in printed:
        if row.fault or row.note:
            print(f"{row.cells[0]}: {f'FAILED. {row.fault}' if row.fault else row.note}\n")
    return sum(bool(row.fault) for row in printed)
