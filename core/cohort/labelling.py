"""Give each scan its label, person, age and sex, from tables or from class folders."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from core.cohort.folders import class_folders
from core.cohort.identifiers import person_in
from core.cohort.labels import ADNI_CODES, CDR_STAGES, as_number, is_known_label, label_key, squashed
from core.cohort.table_join import Join, Row, join_table
from core.cohort.tables import CDR_COLUMNS, ROLES, TABLE_SUFFIXES, Table, read_table
from core.errors import InputError


@dataclass(frozen=True)
class Labelling:
    """Where the labels come from, as the user said it.

    Attributes:
        table: by default, class folders are used, or else the tables found among the data.
        classes: the classes to use, from least to most severe; needed only for names that are not known.
    """

    table: Path | None = None
    column: str | None = None
    classes: Sequence[str] = ()


@dataclass(frozen=True)
class Facts:
    """Either a label or the reason why there is none."""

    label: str = ""
    unlabelled: str = ""
    person: str | None = None
    age: float | None = None
    sex: str | None = None


def label_scans(paths: list[str], side_files: list[Path], labelling: Labelling) -> tuple[dict[str, Facts], list[str]]:
    """The facts about each relative path, and notes on where they came from."""
    joins = [join for table in _tables_among(side_files, labelling.column) if (join := join_table(table, paths))]
    in_folders = class_folders(paths, labelling.classes)
    if labelling.table:
        table = read_table(labelling.table, labelling.column)
        if not (stated := join_table(table, paths)):
            raise InputError(
                f"No row of {table.name} matches a file. It needs a column such as ID, Subject or File whose values "
                f"appear in paths like {paths[0]!r}; its columns are {', '.join(table.titles.values())}."
            )
        joins.insert(0, stated)
        labelled = [stated] if _label_column(table, labelling.column) else []
    else:
        labelled = [join for join in joins if _label_column(join.table, labelling.column)]
        labelled.sort(key=lambda join: _preference(join, labelling.column))

    # One known name alone may be a wrapper folder named after the disease.
    known_folders = set(filter(is_known_label, in_folders.values()))
    by_folder = not labelling.column and not (labelling.table and labelled) and len(known_folders) > bool(labelled)
    if labelled and not by_folder:
        facts, notes = _from_table(labelled[0], labelling.column)
        joins.sort(key=lambda join: join is not labelled[0])
    elif in_folders and not labelling.column and (by_folder or not joins):
        facts = {path: Facts(in_folders.get(path, ""), "it is in no class folder.") for path in paths}
        notes = ["Labels come from the class folders."]
    elif joins:
        titles = ", ".join(joins[0].table.titles.values())
        raise InputError(f"{joins[0].table.name} has no label column. Name one of these with --label-column: {titles}.")
    else:
        raise InputError(
            "No labels were found. Put the scans in one folder for each class, or give a table with --labels."
        )
    return {path: _with_details(facts[path], path, joins) for path in paths}, notes


def _tables_among(files: list[Path], label_column: str | None) -> list[Table]:
    """BIDS keeps one sessions table for each person; they are read as one."""
    tables, sessions, titles = [], [], {"participantid": "participant_id"}
    for path in files:
        if path.name.endswith("_sessions.tsv") and (person := path.name.removesuffix("_sessions.tsv")):
            table = read_table(path, label_column)
            sessions += [{"participantid": person} | row for row in table.rows]
            titles |= table.titles
        elif path.suffix.lower() in TABLE_SUFFIXES and not person_in(path.name):
            with suppress(InputError):  # An unrelated file is no fault; a table given with --labels is read strictly.
                tables.append(read_table(path, label_column))
    if sessions:
        tables.insert(
            0, Table("the *_sessions.tsv files", titles, [dict.fromkeys(titles, "") | row for row in sessions])
        )
    return tables


def _label_column(table: Table, stated: str | None) -> str | None:
    names = [squashed(stated)] if stated else table.columns("label")
    return next((name for name in names if name in table.titles and any(row[name] for row in table.rows)), None)


def _preference(join: Join, stated: str | None) -> tuple[bool, int, int]:
    """A label for each visit beats one for each person."""
    per_visit = any(join.table.columns(role) for role in ("scan", "session", "day", "date"))
    rank = 0 if stated else ROLES["label"].index(_label_column(join.table, None) or "")
    return not per_visit, rank, -sum(map(bool, join.rows.values()))


def _from_table(join: Join, stated: str | None) -> tuple[dict[str, Facts], list[str]]:
    table = join.table
    column = _label_column(table, stated) or ""
    title = table.titles[column]
    numbers = {as_number(row[column]) for row in table.rows}
    codes: dict[float, str] = {}
    if column in CDR_COLUMNS or (0.5 in numbers and numbers <= {None, *CDR_STAGES}):
        codes = CDR_STAGES
    elif column == "diagnosis" and "ptid" in table.titles and numbers - {None}:
        codes = ADNI_CODES

    def fact(rows: list[Row]) -> Facts:
        if not rows:
            return Facts(unlabelled=f"it has no row in {table.name}.")
        if len({label_key(row[column]) for row in rows}) > 1:
            return Facts(unlabelled=f"it matches rows of {table.name} that differ in {title}, and names no one visit.")
        if not (label := rows[0][column]):
            return Facts(unlabelled=f"its {title} is blank in {table.name}.")
        if codes and (number := as_number(label)) is not None:
            return Facts(codes.get(number, ""), f"its {title}, {label}, is not a valid grade.")
        return Facts(label)

    notes = [f"Labels come from column {title} of {table.name}, joined on {table.titles[join.column]}."]
    if unmatched := join.unmatched():
        notes.append(f"{len(unmatched)} IDs in {table.name} have no file: {', '.join(unmatched)}")
    return {path: fact(rows) for path, rows in join.rows.items()}, notes


def _with_details(facts: Facts, path: str, joins: list[Join]) -> Facts:
    rows = [(join, join.rows[path][0]) for join in joins if join.rows[path]]
    people = [person_in(path), *(join.person(row) for join, row in rows)]
    # Tables often abbreviate an ID in the path, but only a table can say that two paths are one person.
    if rows and (named := rows[0][0].person(rows[0][1])) and rows[0][0].column in rows[0][0].table.columns("scan"):
        people.insert(0, named)
    ages = (as_number(join.table.value(row, "age").rstrip("Yy+")) for join, row in rows)
    sexes = (_sex(join.table, row) for join, row in rows)
    return replace(
        facts,
        person=next(filter(None, people), None),
        age=next(filter(None, ages), None),
        sex=next(filter(None, sexes), None),
    )


def _sex(table: Table, row: Row) -> str | None:
    """Numeric codes differ between studies, so only OASIS-3's are read."""
    codes = {"m": "M", "male": "M", "f": "F", "female": "F"} | (
        {"1": "M", "2": "F"} if "oasisid" in table.titles else {}
    )
    return codes.get(table.value(row, "sex").casefold())
