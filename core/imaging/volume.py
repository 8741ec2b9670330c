"""An image with its place in space, and the resampling that alignment is built on."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from nibabel import orientations
from scipy import ndimage


@dataclass(frozen=True)
class Volume:
    """A 2D or 3D array and the homogeneous matrix that takes its indices to millimetres (RAS in 3D)."""

    data: np.ndarray
    affine: np.ndarray

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:-1, :-1], axis=0)

    def positions(self, selected: np.ndarray) -> np.ndarray:
        """Millimetre coordinates, shaped (axes, points), of the voxels where `selected` is true."""
        return transform(self.affine, np.array(np.nonzero(selected)))

    def canonical(self) -> "Volume":
        """The same voxels in RAS order, without a copy, so that storage order cannot change a result."""
        order = orientations.io_orientation(self.affine)
        return Volume(
            orientations.apply_orientation(self.data, order),
            self.affine @ orientations.inv_ornt_aff(order, self.data.shape),
        )

    def shrunk(self, spacing_mm: float) -> "Volume":
        """Float32 means over blocks of whole voxels, as near to `spacing_mm` wide as they can be."""
        return self.binned(self.bin_sizes(spacing_mm))

    def bin_sizes(self, spacing_mm: float) -> np.ndarray:
        return np.clip(np.floor(spacing_mm / self.spacing_mm + 0.4).astype(int), 1, self.data.shape)

    def binned(self, factors: np.ndarray) -> "Volume":
        data = self.data
        # The slowest axis goes first: its sums run over contiguous memory and leave less for the others.
        for axis in np.argsort(np.abs(data.strides))[::-1]:
            if (factor := factors[axis]) > 1:
                rows = np.moveaxis(data, axis, 0)
                end = len(rows) // factor * factor
                total = np.add(rows[0:end:factor], rows[1:end:factor], dtype=np.float32)
                for offset in range(2, factor):
                    total += rows[offset:end:factor]
                data = np.moveaxis(total, 0, axis)
        blocks = np.diag([*factors, 1.0])
        blocks[:-1, -1] = (factors - 1) / 2
        return Volume(np.divide(data, factors.prod(), dtype=np.float32), self.affine @ blocks)

    def cropped(self, points_mm: np.ndarray, margin_mm: float) -> "Volume":
        """The smallest box that holds the points and a margin, in contiguous memory."""
        indices = transform(np.linalg.inv(self.affine), points_mm)
        margin = margin_mm / self.spacing_mm
        first = np.maximum(np.round(indices.min(axis=1) - margin), 0).astype(int)
        last = np.round(indices.max(axis=1) + margin).astype(int)
        shift = np.eye(len(self.affine))
        shift[:-1, -1] = first
        return Volume(np.ascontiguousarray(self.data[tuple(map(slice, first, last + 1))]), self.affine @ shift)

    def smoothed(self, sigma_mm: float, *, empty_outside: bool = False) -> "Volume":
        mode: Literal["constant", "nearest"] = "constant" if empty_outside else "nearest"
        data = ndimage.gaussian_filter(
            self.data, sigma_mm / self.spacing_mm, mode=mode, truncate=2.5, output=np.float32
        )
        return Volume(data, self.affine)

    def resampled(self, shape: tuple[int, ...], affine: np.ndarray, outside: float = 0.0) -> "Volume":
        """Linear interpolation onto another grid, stored with its first axis fastest."""
        matrix = np.linalg.inv(self.affine) @ affine
        data = ndimage.affine_transform(
            self.data, matrix[:-1, -2::-1], matrix[:-1, -1], shape[::-1], output=np.float32, order=1, cval=outside
        )
        return Volume(data.T, affine)


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Apply a homogeneous matrix, or a stack of them, to points shaped (axes, points)."""
    return matrix[..., :-1, :-1] @ points + matrix[..., :-1, -1:]
