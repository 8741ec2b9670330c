"""The grid that a model looks at."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

Plane = Literal["axial", "coronal", "sagittal", "volume"]
View = Literal["slices", "stack", "harris-hog"]
HARRIS_HOG_LENGTH = 256


@dataclass(frozen=True)
class InputSpec:
    """A stack of slices with a place in template space. A "volume" model sees the whole stack at once.

    Attributes:
        shape: columns, rows and levels.
        to_template: the 4 x 4 matrix from (column, row, level) to MNI millimetres.
        view: what the network is given of the stack.
    """

    plane: Plane
    shape: tuple[int, int, int]
    to_template: tuple[tuple[float, ...], ...]
    # Preparation does not depend on the view, so it is left out of the text from which cache keys are made.
    view: View = field(default="slices", repr=False)

    @classmethod
    def from_affine(cls, plane: Plane, shape: tuple[int, ...], affine: np.ndarray) -> "InputSpec":
        columns, rows, levels = map(int, shape)
        return cls(plane, (columns, rows, levels), tuple(map(tuple, affine.round(5).tolist())))

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> "InputSpec":
        spec = cls.from_affine(content["plane"], content["shape"], np.array(content["to_template"], float))
        return replace(spec, view=content["view"])

    @property
    def affine(self) -> np.ndarray:
        return np.array(self.to_template)

    @property
    def spacing_mm(self) -> np.ndarray:
        return np.linalg.norm(self.affine[:3, :3], axis=0)

    @property
    def stacked(self) -> bool:
        """Whether the network takes all levels at once."""
        return self.view == "stack" or (self.plane == "volume" and self.view == "slices")

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """What the network takes for one answer: (rows, columns), (levels, rows, columns), or (features,)."""
        if self.view == "harris-hog":
            return (HARRIS_HOG_LENGTH,)
        return self.shape[::-1] if self.stacked else self.shape[1::-1]

    @property
    def left_right_axis(self) -> int:
        """The axis of `shape` along which a brain is nearly symmetric."""
        return int(np.abs(self.affine[0, :3]).argmax())


# Shape, the step in MNI millimetres along each axis, and the centre. Slabs pass through the ventricles (axial) or the
# hippocampi (coronal, and sagittal on the left).
_STANDARD: dict[Plane, tuple[tuple[int, int, int], list[list[float]], list[float]]] = {
    "axial": ((176, 208, 32), [[-1.05, 0, 0], [0, 1.05, 0], [0, 0, 1.05]], [0, -18, 12]),
    "coronal": ((176, 176, 32), [[-1.05, 0, 0], [0, 0, -1.05], [0, 1.05, 0]], [0, -20, 10]),
    "sagittal": ((208, 176, 24), [[0, 1.05, 0], [0, 0, -1.05], [1.05, 0, 0]], [-24, -18, 10]),
    "volume": ((80, 96, 80), [[-2, 0, 0], [0, 2, 0], [0, 0, 2]], [0, -18, 6]),
}
PLANES = tuple(_STANDARD)


def standard_grid(plane: Plane) -> InputSpec:
    """The grid for cohorts that do not bring their own."""
    shape, steps, centre = _STANDARD[plane]
    affine = np.eye(4)
    affine[:3, :3] = np.transpose(steps)
    affine[:3, 3] = centre - affine[:3, :3] @ (np.array(shape) - 1) / 2
    return InputSpec.from_affine(plane, shape, affine)
