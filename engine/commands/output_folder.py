"""A batch's output folder: its files, which never replace anything, and `results.jsonl`."""

import json
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

from PIL import Image

from ..errors import HeraError
from ..export.formats import Format
from ..files import replacing
from ..model.ear import Ear

RESULTS_FILE = "results.jsonl"
FORMAT_VERSION = 1
_LONGEST_STEM_BYTES = 200


class OutputFolder:
    def __init__(self, folder: Path, formats: dict[str, Format]) -> None:
        self._folder, self._formats, self._results = folder, formats, folder / RESULTS_FILE
        folder.mkdir(parents=True, exist_ok=True)
        self.tidy()

    def write_ear(self, ear: Ear, name: Path, photo: Callable[[], Image.Image]) -> dict[str, str]:
        """Write each format under the first stem that is free for them all. Returns paths relative to the folder."""
        short = name.stem.encode(errors="replace")[:_LONGEST_STEM_BYTES].decode(errors="ignore")
        for number in count(1):
            stem = f"{short}_{ear.side}" + (f"_{number}" if number > 1 else "")
            files = {key: name.with_name(stem + each.suffix) for key, each in self._formats.items()}
            if not any((self._folder / file).exists() for file in files.values()):
                break
        (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
        for key, file in files.items():
            with replacing(self._folder / file) as partial:
                self._formats[key].write(ear, photo, partial)
        return {key: file.as_posix() for key, file in files.items()}

    def add_row(self, photo: Path, status: str, message: str, ears: list[dict[str, Any]]) -> None:
        """Rows reach the disk at once, so a killed batch keeps what it finished."""
        row = {
            "format_version": FORMAT_VERSION,
            "photo": str(photo),
            "status": status,
            "message": message,
            "ears": ears,
        }
        with self._results.open("a", encoding="ascii") as results:
            results.write(json.dumps(row) + "\n")

    def tidy(self) -> None:
        """Leave one row for each photo: its latest."""
        with replacing(self._results) as partial:
            partial.write_text("".join(self._latest_rows().values()), encoding="utf-8")

    def _latest_rows(self) -> dict[str, str]:
        if not self._results.exists():
            return {}
        rows = {}
        try:
            for line in self._results.read_text(encoding="utf-8-sig").splitlines(keepends=True):
                # A kill can cut the last row short.
                is_cut_short = line.startswith('{"format_version"') and not line.rstrip().endswith("]}")
                if line.strip() and not is_cut_short:
                    row = json.loads(line)
                    if row["format_version"] > FORMAT_VERSION:
                        raise HeraError(f"{self._results} was written by a newer HERA. Choose another folder.")
                    rows[row["photo"]] = line.rstrip() + "\n"
        except (ValueError, KeyError, TypeError) as error:
            raise HeraError(f"{self._results} is there already, and is not HERA's. Choose another folder.") from error
        return rows
