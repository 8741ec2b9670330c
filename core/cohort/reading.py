"""Open a download as a cohort: find its scans, label them, and tell who is who."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from core.cohort.folders import people_by_folder
from core.cohort.identifiers import why_not_a_t1
from core.cohort.labelling import Facts, Labelling, label_scans
from core.cohort.labels import name_classes
from core.cohort.parquet import unpack_parquet
from core.cohort.picture_visits import picture_visits
from core.cohort.records import Cohort, Skipped, Visit
from core.cohort.tables import TABLE_SUFFIXES
from core.cohort.volume_visits import volume_visits
from core.errors import InputError
from core.imaging.formats.archive import files_under, natural_order, unpacked
from core.imaging.sources import NOT_A_SCAN, Source, sort_files


@contextmanager
def open_cohort(data: Path, labelling: Labelling | None = None, *, read_volumes: bool = False) -> Iterator[Cohort]:
    """A folder, a zip or a Parquet file as a cohort, whose files last until the block ends.

    With `read_volumes`, 3D scans are read through to find damaged ones and duplicates. Preparation does that anyway.
    """
    with ExitStack() as scratch:
        if not data.exists():
            raise InputError(f"{data}: there is no such file or folder.")
        try:
            root = data if data.is_dir() or _is_parquet(data) else scratch.enter_context(unpacked(data, None))
        except InputError as error:
            raise InputError(f"{data} is not a folder or a Parquet file, and {error}") from error
        files = files_under(root) if root.is_dir() else [root]
        given: dict[Path, str] = {}
        notes: list[str] = []
        if parquets := [path for path in files if _is_parquet(path)]:
            try:
                target = Path(scratch.enter_context(TemporaryDirectory(prefix="brainstage-")))
                for path in parquets:
                    labels, note = unpack_parquet(
                        path, target / path.relative_to(root if root.is_dir() else root.parent)
                    )
                    given |= labels
                    notes += [note] * bool(note and note not in notes)
            except InputError as error:
                raise InputError(f"{path.name}: {error}") from error
            root, files = target, list(given)
        cohort = _assemble(root, files, given, labelling or Labelling(), read_volumes)
        yield replace(cohort, notes=(*notes, *cohort.notes))


def _assemble(
    root: Path, files: list[Path], given: dict[Path, str], labelling: Labelling, read_volumes: bool
) -> Cohort:
    def relative(path: Path) -> str:
        return path.relative_to(root).as_posix()

    volumes, pictures, side_files, skipped = _find(root, files)
    candidates = {relative(source.files[0]): source.files for source in volumes} | {relative(p): (p,) for p in pictures}
    if not candidates:
        example = f" For example, {relative(skipped[0].path)}: {skipped[0].reason}" if skipped else ""
        raise InputError(f"No usable scans were found among {len(files)} files.{example}")
    notes: list[str] = []
    facts = {relative(path): Facts(label, "its label is blank.") for path, label in given.items()}
    if not facts:
        facts, notes = label_scans(list(candidates), side_files, labelling)

    classes = name_classes((facts[path].label for path in candidates if facts[path].label), labelling.classes)
    usable: dict[Path, Facts] = {}
    for path, own in candidates.items():
        fact = facts[path]
        if fact.label in classes.of_label:
            usable[own[0]] = replace(fact, label=classes.of_label[fact.label])
        else:
            reason = f"its label {fact.label!r} is not among --classes." if fact.label else fact.unlabelled
            skipped += [Skipped(file, reason, fact.person or "") for file in own]

    nameless = {path.relative_to(root): fact.label for path, fact in usable.items() if not fact.person}
    for inner, person in people_by_folder(nameless, pictures=bool(pictures)).items():
        usable[root / inner] = replace(usable[root / inner], person=person)

    parts = (
        volume_visits(root, [source for source in volumes if source.files[0] in usable], usable, read=read_volumes),
        picture_visits(root, [path for path in pictures if path in usable], usable),
    )
    visits: list[Visit] = [visit for part in parts for visit in part.visits]
    notes += [note for part in parts for note in part.notes]
    if any(visit.person.startswith("381_S_") for visit in visits):
        notes.append("The cohort includes ADNI site 381, whose data ADNI has advised against using.")
    return Cohort(
        root=root,
        classes=tuple(name for name in classes.names if any(visit.label == name for visit in visits)),
        visits=tuple(visits),
        skipped=tuple(sorted([*skipped, *parts[0].skipped, *parts[1].skipped], key=lambda s: natural_order(s.path))),
        notes=tuple(notes),
        duplicates=parts[0].duplicates + parts[1].duplicates,
        people_unknown=parts[1].people_unknown,
        order_unknown=classes.order_unknown,
    )


def _find(root: Path, files: list[Path]) -> tuple[list[Source], list[Path], list[Path], list[Skipped]]:
    """3D and DICOM scans, pictures, side files, and every file that is no candidate."""
    folders, skipped = defaultdict(list), []
    names = [path.relative_to(root).as_posix() for path in files]
    has_originals = any(re.search(r"(^|/)original[^/]*/", name, re.IGNORECASE) for name in names)
    for path, name in zip(files, names, strict=True):
        if has_originals and re.search(r"(^|/)augmented[^/]*/(?!(.*/)?original)", name, re.IGNORECASE):
            skipped.append(Skipped(path, "it is an augmented copy, and the originals are here too."))
        else:
            folders[path.parent].append(path)

    volumes: list[Source] = []
    pictures: list[Path] = []
    side_files: list[Path] = []
    # Each folder is sorted alone: ADNI labels series, not studies, and keeps each series in a folder of its own.
    for own in folders.values():
        found = sort_files(own)
        for source in found.sources:
            if reason := why_not_a_t1(source.files[0].relative_to(root).as_posix()) or source.problem:
                skipped += [Skipped(path, reason) for path in source.files]
            else:
                volumes.append(source)
        pictures += found.pictures
        for path in found.others + found.zips:
            side_files.append(path)
            reason = "it is a zip inside the data. Unpack it to use it." if path in found.zips else NOT_A_SCAN
            skipped.append(
                Skipped(path, "it is a table, not a scan." if path.suffix.lower() in TABLE_SUFFIXES else reason)
            )
    # OASIS has a few previews for each volume. A stray volume among thousands of pictures does not make them previews.
    if len(pictures) < 20 * len(volumes):
        skipped += [Skipped(path, "it is a picture in a cohort of 3D scans.") for path in pictures]
        pictures = []
    return volumes, pictures, side_files, skipped


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"
