"""Sort DICOM frames into visits and series, and put the likeliest T1 first."""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from core.imaging.formats.dicom_frames import Frame
from core.imaging.formats.dicom_series import read_series
from core.imaging.scan import Scan

MOST_SERIES_TRIED = 6
FEWEST_SLICES = 12  # Fewer make a localiser.
_T1 = re.compile(r"mp-?_?rage|spgr|bravo|tfl|tfe|t1", re.IGNORECASE)
NOT_T1 = re.compile(
    r"flair|t2|(?<![a-z])(pd|loc|adc|swi|asl|tof|pet|fdg)(?![a-z])|dwi|dti|bold|fmri|field_?map|locali|scout|survey|calib",
    re.IGNORECASE,
)
_CONTRAST_AGENT = re.compile(r"post|gad|\+ ?c", re.IGNORECASE)


def group_visits(frames: list[Frame]) -> list[list[Frame]]:
    """One list for each study. A folder that repeats the images of another is a second scan, not more slices."""
    folders: dict[tuple[int, Path], list[Frame]] = defaultdict(list)
    for frame in frames:
        folders[frame.study, frame.path.parent].append(frame)
    visits: dict[int, list[tuple[set[str], list[Frame]]]] = defaultdict(list)
    for (study, _), own in folders.items():
        uids = {frame.acquisition.series_uid + frame.uid for frame in own}
        visit = next((visit for visit in visits[study] if not visit[0] & uids), None)
        if visit is None:
            visits[study].append((uids, own))
        else:
            visit[0].update(uids)
            visit[1].extend(own)
    return [own for study in visits.values() for _, own in study]


def series_readers(frames: list[Frame]) -> list[Callable[[], Scan]]:
    """A reader for each series worth trying. Headers only set the order; the quality gate has the last word."""
    series: dict[object, dict[object, Frame]] = defaultdict(dict)
    directions: list[np.ndarray] = []
    for frame in frames:
        own = np.array(frame.orientation or [0] * 6)
        direction = next((index for index, known in enumerate(directions) if np.abs(known - own).max() < 0.01), None)
        if direction is None:
            direction = len(directions)
            directions.append(own)
        series[frame.acquisition, direction].setdefault((frame.uid, frame.index, frame.position), frame)
    ranked = sorted((list(own.values()) for own in series.values()), key=_promise, reverse=True)
    # A lesser series must not stand in for a damaged T1.
    worth_trying = [own for own in ranked if _promise(own)[:2] == _promise(ranked[0])[:2]][:MOST_SERIES_TRIED]
    return [partial(read_series, own, (_choice(own, len(ranked)),) * (len(ranked) > 1)) for own in worth_trying]


def _promise(frames: list[Frame]) -> tuple[bool, int, bool, bool, int]:
    scan = frames[0].acquisition
    named_t1, named_other = bool(_T1.search(scan.description)), bool(NOT_T1.search(scan.description))
    timed_t1 = timed_other = False
    if scan.echo_ms and scan.repetition_ms:
        timed_t1 = scan.echo_ms < 30 and (
            scan.repetition_ms < 1000 or scan.echo_ms < 7 or 300 < (scan.inversion_ms or 0) < 1400
        )
        timed_other = not timed_t1
    return (
        scan.modality in ("MR", "OT", "") and len(frames) >= FEWEST_SLICES,
        int(np.sign(named_t1 - named_other + timed_t1 - 2 * timed_other)),
        not _CONTRAST_AGENT.search(scan.description),
        "DERIVED" not in scan.image_type,
        len(frames),
    )


def _choice(frames: list[Frame], count: int) -> str:
    """Descriptions are free text and can name the patient, so only a recognised sequence name is repeated."""
    scan = frames[0].acquisition
    sequence = f"{match[0]}, " if (match := _T1.search(scan.description)) else ""
    name = "an unnumbered series" if scan.number is None else f"series {scan.number}"
    return f"Of {count} DICOM series, {name} ({sequence}{len(frames)} slices) was chosen as the T1."
