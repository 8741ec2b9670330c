"""What the path of a scan says about it in ADNI, OASIS and BIDS downloads."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import PurePosixPath

from core.imaging.formats.dicom_study import NOT_T1

_EDGE = r"(?<![A-Za-z0-9])"
_PEOPLE = (
    (re.compile(rf"(?:{_EDGE}(\d{{3}})_S_|ADNI(\d{{3}})S)(\d{{4,5}})(?!\d)", re.IGNORECASE), "{}_S_{}"),
    (re.compile(rf"{_EDGE}(?:OAS([12])_|OASIS([12]))(\d{{4}})(?!\d)", re.IGNORECASE), "OAS{}_{}"),
    (re.compile(rf"{_EDGE}OAS([34]\d{{4}})(?!\d)", re.IGNORECASE), "OAS{}"),
    (re.compile(rf"{_EDGE}sub-([A-Za-z0-9]+)"), "sub-{}"),
)
_EXTENSION = re.compile(
    r"(\.nifti)?\.(nii|mgz|mgh|hdr|img|dcm|ima|zip|png|jpe?g|tiff?|bmp|gif|webp)(\.gz)?$", re.IGNORECASE
)
_SPLITS = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_SPLITS |= dict.fromkeys(("val", "valid", "validation"), "validation")


@dataclass(frozen=True)
class PathFacts:
    """`day` counts from entry into the study (OASIS-3)."""

    person: str | None
    session: str | None
    day: int | None
    scanned: date | None


def person_in(text: str) -> str | None:
    for pattern, name in _PEOPLE:
        if match := pattern.search(text):
            return name.format(*filter(None, match.groups()))
    return None


def facts_of(path: str) -> PathFacts:
    session = re.search(rf"{_EDGE}sess?-([A-Za-z0-9]+)|OAS\d_\d{{4}}_(MR\d+)", path)
    day = re.search(r"(?:_MR_|sess?-)d(\d{4,5})(?!\d)", path)
    scanned = None
    if found := re.search(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)", path):
        with suppress(ValueError):
            scanned = date.fromisoformat(found[0])
    return PathFacts(person_in(path), session and (session[1] or session[2]), int(day[1]) if day else None, scanned)


def without_extension(path: str) -> str:
    return _EXTENSION.sub("", path)


def split_of(path: str) -> str | None:
    return next((_SPLITS[part] for part in path.lower().split("/")[:-1] if part in _SPLITS), None)


def why_not_a_t1(path: str) -> str | None:
    """Why the layout itself rules a file out."""
    folders, name = PurePosixPath(path).parts[:-1], without_extension(PurePosixPath(path).name)
    person = person_in(path) or ""
    if {"derivatives", "sourcedata"} & set(folders):
        return "it is under derivatives/ or sourcedata/. To use such a folder, give it as the data."
    if "FSL_SEG" in folders or re.search(r"(^|[_.+])([fad]?seg|(brain)?mask|labels?)$", name, re.IGNORECASE):
        return "it is a mask or a map of tissue labels, not a scan."
    if person.startswith("OAS2") and "RAW" in folders and not name.startswith("mpr-"):
        return "it is not one of the visit's mpr-* scans."
    if (
        name.startswith("sub-")
        and re.search(r"(^|/)(anat\d*|func|dwi|fmap|pet|perf|swi)/", path)
        and not name.endswith("_T1w")
    ):
        return "its BIDS suffix is not _T1w."
    below_person = path.partition(person)[2] if "_S_" in person else name
    if NOT_T1.search(below_person) and (
        "_S_" in person or re.search(r"(^|_)(T2w?|FLAIR|PDw?|bold|dwi)$", name, re.IGNORECASE)
    ):
        return "its name says that it is not a T1-weighted scan."
    return None
