"""Match scans to the rows of one table. IDs match whole or not at all: I123 is not in I1234."""

import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from core.cohort.identifiers import PathFacts, facts_of, person_in, without_extension
from core.cohort.labels import as_number, squashed
from core.cohort.tables import Table

MOST_DAYS_APART = 365
Row = dict[str, str]


@dataclass(frozen=True)
class Join:
    """For each path, the rows that could describe it. `column` is the one that identifies scans."""

    table: Table
    column: str
    rows: dict[str, list[Row]]

    def unmatched(self) -> list[str]:
        """IDs in the table that no file has."""
        matched = {row[self.column] for rows in self.rows.values() for row in rows}
        return list(
            dict.fromkeys(row[self.column] for row in self.table.rows if row[self.column] not in matched | {""})
        )

    def person(self, row: Row) -> str | None:
        """The person that the table names. A column of file names does not name people."""
        names = [row[name] for name in self.table.columns("person") if without_extension(row[name]) == row[name]]
        if not names and self.column not in self.table.columns("scan") + self.table.columns("person"):
            names = [row[self.column]] if without_extension(row[self.column]) == row[self.column] else []
        return next((person_in(name) or name for name in names if name), None)


def join_table(table: Table, paths: list[str]) -> Join | None:
    """Join on the most specific column that matches at all; None if none does. Bare numbers are the last resort."""
    keys = {path: _keys_of_path(path) for path in paths}
    columns = table.columns("scan") + table.columns("person") or list(table.titles)[:1]
    indexes = {column: _index(table, column) for column in columns}
    by_name = [
        (column, {path: next((index[key] for key in own if key in index), []) for path, own in keys.items()})
        for column, index in indexes.items()
    ]
    by_number = [(column, _by_number(index, paths)) for column, index in indexes.items()]
    by_number.sort(key=lambda option: -len(option[1]))
    for column, found in by_name + by_number:
        if any(found.values()):
            # A column can mix names and numbers.
            found = dict(by_number)[column] | {path: rows for path, rows in found.items() if rows}
            return Join(table, column, {path: _narrow(table, column, found.get(path, []), path) for path in paths})
    return None


def _index(table: Table, column: str) -> dict[str, list[Row]]:
    index = defaultdict(list)
    for row in table.rows:
        if row[column]:
            index[key := _key_of_cell(row[column], column)].append(row)
            if column in ("imagedataid", "imageid") and key.isdigit():  # Older ADNI exports leave out the I.
                index[f"i{key}"].append(row)
    return index


def _narrow(table: Table, column: str, rows: list[Row], path: str) -> list[Row]:
    """Of one person's rows, those for this visit."""
    facts = facts_of(path)
    if column in table.columns("scan") or not rows:
        return rows
    gaps = [_days_apart(table, row, facts) for row in rows]
    if known := [gap for gap in gaps if gap is not None]:
        return [row for row, gap in zip(rows, gaps, strict=True) if gap == min(known) <= MOST_DAYS_APART]
    if not table.columns("session"):
        return rows
    words = [facts.session] if facts.session else re.split(r"[/_. ]", without_extension(path))[1:]
    wanted = set(map(_session_key, words))
    same = [row for row in rows if wanted & {_session_key(row[name]) for name in table.columns("session") if row[name]}]
    return same if same or (facts.session and len(rows) > 1) else rows


def _days_apart(table: Table, row: Row, facts: PathFacts) -> float | None:
    if facts.day is not None:
        in_id = re.search(r"_d(\d+)$", row.get("adrcadrcclinicaldataid", ""))
        day = int(in_id[1]) if in_id else as_number(table.value(row, "day"))
        return None if day is None else abs(day - facts.day)
    if facts.scanned:
        with suppress(ValueError):
            return abs((date.fromisoformat(table.value(row, "date")[:10]) - facts.scanned).days)
    return None


def _session_key(text: str) -> str:
    """Equal for ses-M000, M00 and bl, and for MR2, visit2 and 2."""
    key = re.sub(r"^sess?|^mr(?=\d)|^v(isit)?(?=\d)", "", squashed(text))
    return "m0" if key == "bl" else re.sub(r"(?<!\d)0+(?=\d)", "", key)


def _key(text: str) -> str:
    """Spreadsheets drop the leading zeros of numbers, and add decimals to them."""
    number = re.fullmatch(r"0*(\d+)([.,]0)?", text)
    return number[1] if number else unicodedata.normalize("NFC", text).casefold()


def _key_of_cell(cell: str, column: str) -> str:
    if column == "adrcadrcclinicaldataid":
        return _key(person_in(cell) or cell)
    parts = [part for part in without_extension(cell).replace("\\", "/").split("/") if part not in ("", ".")]
    return _key("/".join(parts))


def _keys_of_path(path: str) -> list[str]:
    """Everything but bare numbers that a table might call this file, the most specific first."""
    parts = without_extension(path).split("/")
    pieces = []
    for part in reversed(parts):
        words = re.split(r"([_. -])", part)
        pieces += ["".join(words[a : b + 1]) for a in range(0, len(words), 2) for b in range(a, len(words), 2)]
    keys = (
        ["/".join(parts[start:]) for start in range(len(parts))] + parts[-2::-1] + sorted(pieces, key=len, reverse=True)
    )
    keys = [key for key in keys if key and not _key(key).isdigit()]
    if person := person_in(path):
        keys += [person, person.removeprefix("sub-")]
    return list(dict.fromkeys(map(_key, keys)))


def _by_number(index: dict[str, list[Row]], paths: list[str]) -> dict[str, list[Row]]:
    """Paths also number sites, visits and slices, so IDs are read from the one place that matches the most of them."""
    places: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    for path in paths:
        for depth, part in enumerate([] if person_in(path) else reversed(without_extension(path).split("/"))):
            # The 1 of T1 is no ID.
            for order, number in enumerate(re.findall(r"(?<![0-9])(?<!(?<![A-Za-z])[Tt])[0-9]+", part)):
                if (key := _key(number)) in index:
                    places[depth, order][path] = key
    best = max(places.values(), key=lambda keys: len(set(keys.values())), default={})
    return {path: index[key] for path, key in best.items()}
