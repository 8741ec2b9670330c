"""Tell what a file is from its first bytes."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from gzip import BadGzipFile
from io import BufferedIOBase
from pathlib import Path

from isal import igzip, isal_zlib

from core.errors import InputError

HEADER_BYTES = 544
SCAN_SUFFIXES = (".nii", ".nii.gz", ".mgz", ".mgh", ".hdr", ".hdr.gz", ".img", ".img.gz", ".dcm", ".ima", ".zip")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp")
_PICTURE_MAGIC = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"GIF8", b"BM", b"RIFF")
_VOLUME_MAGIC = {size.to_bytes(4, order) for size in (348, 540) for order in ("little", "big")} | {b"\0\0\0\1"}


class Kind(Enum):
    VOLUME = auto()
    PICTURE = auto()
    DICOM = auto()
    ZIP = auto()
    OTHER = auto()


@contextmanager
def opened(path: Path) -> Iterator[BufferedIOBase]:
    """The file's content, inflated if it is gzipped. Failures to read it become `InputError`."""
    try:
        with path.open("rb") as stream:
            yield igzip.open(stream) if stream.peek(2)[:2] == b"\x1f\x8b" else stream
    except (EOFError, zlib.error, isal_zlib.error, BadGzipFile) as error:  # type: ignore[misc]
        raise InputError("its gzip data is truncated or damaged. Copy or download it again.") from error
    except OSError as error:
        raise InputError(f"it cannot be read: {error.strerror}.") from error


def kind_of(path: Path) -> Kind:
    if not path.is_file():
        raise InputError("it is not an ordinary file." if path.exists() else "there is no such file or folder.")
    with opened(path) as stream:
        start = stream.read(HEADER_BYTES)
    if not start:
        raise InputError("the file is empty.")
    if start[128:132] == b"DICM":
        return Kind.DICOM
    if path.name.lower().endswith((".img", ".img.gz")) or start[:4] in _VOLUME_MAGIC:
        return Kind.VOLUME
    if start.startswith(_PICTURE_MAGIC):
        return Kind.PICTURE
    if start.startswith((b"PK\3\4", b"PK\5\6")):
        return Kind.ZIP
    # Older DICOM files have no preamble, and open with a low element of group 2 or 8.
    return Kind.DICOM if start[:2] in (b"\2\0", b"\x08\0") and start[3:4] == b"\0" else Kind.OTHER


def named_like_a_scan(path: Path) -> bool:
    return path.name.lower().endswith(SCAN_SUFFIXES + PICTURE_SUFFIXES)
