"""Read a cohort's pictures once, keeping only what is needed to sort them into people."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.errors import InputError
from core.imaging.fingerprint import LENGTH, THUMBNAIL, fingerprint, thumbnail
from core.imaging.formats.picture_file import read_picture_file
from core.progress import tracked


@dataclass(frozen=True)
class Pictures:
    """One row for each readable picture: 14 kB, whatever its size."""

    paths: list[Path]
    thumbnails: np.ndarray
    prints: np.ndarray
    digests: list[bytes]
    problems: dict[Path, str]


def survey_pictures(paths: list[Path]) -> Pictures:
    thumbnails = np.empty((len(paths), *THUMBNAIL), np.uint8)
    prints = np.empty((len(paths), LENGTH), np.float16)
    kept: list[Path] = []
    digests, problems = [], {}
    for path in tracked(paths, "Reading pictures"):
        try:
            slices = read_picture_file(path).slices
            data = slices[len(slices) // 2].data
            if not (small := thumbnail(data)).any():
                raise InputError("it is blank: its pixels all have the same value.")
        except InputError as error:
            problems[path] = str(error)
            continue
        thumbnails[len(kept)], prints[len(kept)] = small * 255 + 0.5, fingerprint(small)
        digests.append(hashlib.sha256(data.tobytes("A")).digest())
        kept.append(path)
    return Pictures(kept, thumbnails[: len(kept)], prints[: len(kept)], digests, problems)
