"""A scan as read from disk, before any alignment."""

from dataclasses import dataclass

from core.imaging.volume import Volume


@dataclass(frozen=True)
class Scan:
    """One person's images: a 3D volume in RAS order, or 2D slices indexed (column, row).

    Attributes:
        oriented: whether the file states which way the head lies. Analyze files do not.
        warnings: what the reader had to decide or leave out.
    """

    volume: Volume | None = None
    slices: tuple[Volume, ...] = ()
    oriented: bool = True
    warnings: tuple[str, ...] = ()
