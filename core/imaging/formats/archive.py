"""Folders and zips as plain lists of files."""

import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from re import split
from tempfile import TemporaryDirectory

from core.errors import InputError

_LITTER = {"__macosx", "thumbs.db", "desktop.ini", "__pycache__"}


def is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def natural_order(path: Path | str) -> list[tuple[str, int]]:
    """A sort key under which slice2 comes before slice10."""
    parts = split(r"([0-9]{1,18})", str(path))
    return list(zip(parts[::2], map(int, [*parts[1::2], "-1"]), strict=True))


def files_under(folder: Path) -> list[Path]:
    """Every file below a folder, in natural order, without hidden files and litter. Links are followed once."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = [
            name for name in folders if not is_litter(name) and os.path.realpath(Path(parent, name)) not in seen
        ]
        found += [Path(parent, name) for name in names if not is_litter(name)]
    return sorted(found, key=natural_order)


@contextmanager
def unpacked(path: Path, most_bytes: int | None) -> Iterator[Path]:
    """A private scratch folder with the zip's content. `ZipFile.extract` keeps every entry inside it."""
    with TemporaryDirectory(prefix="brainstage-") as scratch:
        try:
            with zipfile.ZipFile(path) as archive:
                size = sum(entry.file_size for entry in archive.infolist())
                if most_bytes is not None and size > most_bytes:
                    raise InputError(
                        f"it unpacks to {size / 2**30:.1f} GB; the limit is {most_bytes / 2**30:.3g} GB unpacked."
                    )
                if any(entry.flag_bits & 1 for entry in archive.infolist()):
                    raise InputError("the zip is protected by a password. Unpack it first.")
                for entry in archive.infolist():
                    entry.filename = entry.filename.replace("\\", "/")  # As some Windows tools write them.
                    archive.extract(entry, scratch)
        except OSError as error:
            raise InputError(f"the zip could not be unpacked: {error.strerror or 'it is damaged'}.") from error
        except InputError:
            raise
        except Exception as error:  # Each compression method has its own errors.
            raise InputError(
                "the zip is truncated, damaged or in a rare compression. Copy or pack it again."
            ) from error
        yield Path(scratch)
