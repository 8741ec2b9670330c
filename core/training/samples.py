"""A prepared cohort as one memory-mapped array, so that memory does not grow with the cohort."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from core.cohort.cache import CachedScan
from core.imaging.grid import InputSpec
from core.imaging.views import network_input


@dataclass(frozen=True)
class Samples:
    """
    Attributes:
        images: bytes shaped (samples, 1, *sample shape).
        scans: the scan that each sample is from, ascending.
        labels, people: one entry for each scan.
    """

    images: np.ndarray
    scans: np.ndarray
    labels: np.ndarray
    people: np.ndarray

    def of_scans(self, chosen: np.ndarray) -> np.ndarray:
        """The samples of the scans where `chosen` is true."""
        return np.flatnonzero(chosen[self.scans])


def gather_samples(
    scans: list[CachedScan], labels: np.ndarray, people: np.ndarray, spec: InputSpec, path: Path
) -> Samples:
    counts = []
    with path.open("wb") as stream:
        for scan in scans:
            batch = network_input(scan.slices(), scan.levels, spec)
            stream.write(batch.tobytes())
            counts.append(len(batch))
    images = np.memmap(path, np.uint8, "r", shape=(sum(counts), 1, *spec.sample_shape))
    return Samples(images, np.repeat(np.arange(len(scans)), counts), labels, people)
