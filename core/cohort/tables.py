"""Read a label table as people save it, and find out what its columns mean."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from charset_normalizer import from_bytes

from core.cohort.labels import squashed
from core.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
MOST_TABLE_BYTES = 2**28
HEADER_WITHIN_ROWS = 30
_BLANKS = {"", "n/a", "#n/a", "na", "nan", "null", "-", ".", "?"}

CDR_COLUMNS = ("cdr", "cdrtot", "cdglobal", "cdrglobal", "globalcdr", "cdrscore")
# Squashed column names for each role, the most trusted first.
ROLES = {
    role: names.split()
    for role, names in {
        "scan": "imagedataid imageid mriid mrid scanid path filepath file filename image imagepath imagename scan",
        "person": "person personid subject subjectid participantid participant ptid oasisid patient patientid "
        "adrcadrcclinicaldataid id name",
        "session": "sessionid session viscode2 viscode visit",
        "day": "daystovisit",
        "date": "examdate visdate visitdate date",
        "label": f"label class stage dx diagnosis {' '.join(CDR_COLUMNS)} group researchgroup "
        "diagnosisbl diagnosissc dxbl condition category target",
        "age": "ageatvisit ageatscan age ageyears agebl ageatentry",
        "sex": "sex mf gender ptgender",
    }.items()
}


@dataclass(frozen=True)
class Table:
    """Rows by squashed column name. Blank cells, however they were written, are empty strings."""

    name: str
    titles: dict[str, str]
    rows: list[dict[str, str]]

    def columns(self, role: str) -> list[str]:
        return [name for name in ROLES[role] if name in self.titles]

    def value(self, row: dict[str, str], role: str) -> str:
        return next((row[name] for name in self.columns(role)), "")


def read_table(path: Path, label_column: str | None = None) -> Table:
    known = {name for names in ROLES.values() for name in names} | {squashed(label_column or "label")}
    try:
        if path.stat().st_size > MOST_TABLE_BYTES:
            raise InputError(f"{path.name} is larger than the limit for a table, {MOST_TABLE_BYTES // 2**20} MB.")
        grids = list(_grids(path.read_bytes()))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from error
    except InputError:
        raise
    except Exception as error:  # Damaged workbooks raise zip, XML and key errors alike.
        raise InputError(f"{path.name} is not a readable CSV, TSV or xlsx table.") from error

    # The header is the row, under whichever delimiter or on whichever sheet, that names the most known columns.
    headers = [(grid, index) for grid in grids for index in range(min(len(grid), HEADER_WITHIN_ROWS))]
    if not headers:
        raise InputError(f"{path.name} is empty.")
    grid, index = max(headers, key=lambda h: (len(known & set(map(squashed, h[0][h[1]]))), sum(map(bool, h[0][h[1]]))))
    names = [squashed(title) for title in grid[index]]
    if repeated := [name for name in names if name in known and names.count(name) > 1]:
        raise InputError(f"{path.name} has two columns named {grid[index][names.index(repeated[0])]!r}. Remove one.")
    rows = []
    for line, cells in enumerate(grid[index + 1 :], index + 2):
        cells = ["" if cell.strip().casefold() in _BLANKS else cell.strip() for cell in cells]
        if any(cells[len(names) :]):
            raise InputError(f"{path.name}, row {line}, has more cells than the header. Quote values that hold commas.")
        if any(cells) and list(map(squashed, cells)) != names:
            rows.append(dict(zip(names, cells + [""] * len(names), strict=False)))
    return Table(path.name, {name: title.strip() for name, title in zip(names, grid[index], strict=True) if name}, rows)


def _grids(content: bytes) -> Iterator[list[list[str]]]:
    if content.startswith(b"PK"):
        from openpyxl import load_workbook

        for sheet in load_workbook(io.BytesIO(content), read_only=True, data_only=True).worksheets:
            yield [list(map(_text, row)) for row in sheet.iter_rows(values_only=True)]
    else:
        text = str(from_bytes(content).best() or "")
        for delimiter in ",;\t|":
            yield list(csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True))


def _text(cell: object) -> str:
    return "" if cell is None else cell.date().isoformat() if isinstance(cell, datetime) else str(cell)
