"""A cohort as found on disk: who is in it, with which labels, and what was left out."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from core.imaging.sources import Source


@dataclass(frozen=True)
class Visit:
    """One scan of one person. A stack of pictures is one scan, with its files in slice order."""

    source: Source
    person: str
    label: str
    age: float | None = None
    sex: str | None = None
    pictures: bool = False


@dataclass(frozen=True)
class Skipped:
    path: Path
    reason: str
    person: str = ""


@dataclass(frozen=True)
class Cohort:
    """
    Attributes:
        classes: from least to most severe. The first means no impairment.
        notes: decisions and findings that the user should know of.
        duplicates: groups of files with the same content.
        people_unknown: why the people could not be told apart, if so. `Visit.person` is then only a guess.
        order_unknown: why `classes` may not be in order, if so.
    """

    root: Path
    classes: tuple[str, ...]
    visits: tuple[Visit, ...]
    skipped: tuple[Skipped, ...]
    notes: tuple[str, ...]
    duplicates: tuple[tuple[Path, ...], ...]
    people_unknown: str = ""
    order_unknown: str = ""

    def relative(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def people(self) -> dict[str, list[Visit]]:
        visits = defaultdict(list)
        for visit in self.visits:
            visits[visit.person].append(visit)
        return visits


def repeats(paths: list[Path], digests: list[bytes]) -> tuple[tuple[Path, ...], ...]:
    """The groups of paths that share a digest."""
    groups = defaultdict(list)
    for path, digest in zip(paths, digests, strict=True):
        groups[digest].append(path)
    return tuple(tuple(group) for group in groups.values() if len(group) > 1)
