"""What a network is given for a prepared scan."""

import numpy as np

from core.imaging.grid import InputSpec
from core.imaging.harris_hog import harris_hog


def network_input(slices: np.ndarray, levels: np.ndarray, spec: InputSpec) -> np.ndarray:
    """Bytes shaped (samples, 1, *spec.sample_shape): a sample for each slice, or one for a whole stack."""
    if spec.view == "harris-hog":
        return harris_hog(slices)[:, None]
    if spec.stacked:
        nearest = np.abs(levels - np.arange(spec.shape[2])[:, None]).argmin(axis=1)
        return slices[nearest][None, None]
    return np.ascontiguousarray(slices[:, None])
