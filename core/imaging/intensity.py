"""Put a brain's intensities on one scale: bias field removed, fluid at 0, grey matter at `GREY`, white matter at 1.

Three landmarks are matched and nothing more. Matching whole histograms would erase the share of fluid, which is the
sign of atrophy. Slices are treated one by one, since picture collections often stretch each one separately.
"""

import numpy as np
from scipy import ndimage

from core.imaging.bias import fit_log_field

GREY = 0.59
BRIGHTEST = 1.25  # Fat and vessels are clipped here.
WHITE_BYTE = 200  # Prepared images are bytes, with white matter at this value.
FEWEST_POINTS = 50


def normalise(image: np.ndarray, inner: np.ndarray, cortex: np.ndarray) -> np.ndarray:
    """Normalise a 2D or 3D image from its values in `inner`, a mask safely inside the skull, with rim `cortex`."""
    sparse = (slice(None, None, 2),) * image.ndim
    where = np.nonzero(inner[sparse])
    if len(where[0]) < FEWEST_POINTS:
        return np.zeros_like(image)
    # Landmarks are read from a smoothed copy, so that they do not move with the noise.
    smooth = ndimage.uniform_filter(image, 3)[sparse]
    black, values = smooth.min(), smooth[where]
    bright = _quantiles(values, 0.9)[0] - black
    if not bright > 0:
        return np.zeros_like(image)

    axes = [(np.arange(size) - 2 * w.mean()) / (4 * w.std() + 1) for size, w in zip(image.shape, where, strict=True)]
    points = np.array([axis[::2][w] for axis, w in zip(axes, where, strict=True)], np.float32)
    field = fit_log_field(points, np.maximum((values - black) / bright, 0.01), degree=2).on_grid(axes)
    gain = np.exp(-field.clip(-0.9, 0.9)) / bright
    image, values = (image - black) * gain, (values - black) * gain[sparse][where]

    fluid, bright = _quantiles(values, 0.005, 0.9)
    if not bright > fluid:
        return np.zeros_like(image)
    image, values = image - fluid, values - fluid
    white = _quantiles(values[values > (bright - fluid) / 2], 0.8)[0]
    # The cortex holds much the same mix of tissues at every level and age, once its fluid is set aside.
    solid = values[cortex[sparse][where] & (values > 0.25 * white)] / white
    grey = np.clip(_quantiles(solid, 0.4)[0], 0.3, 0.86) if len(solid) else GREY
    return np.clip(np.maximum(image / white, 0) ** np.float32(np.log(GREY) / np.log(grey)), 0, BRIGHTEST)


def to_bytes(image: np.ndarray) -> np.ndarray:
    return (image * WHITE_BYTE + 0.5).astype(np.uint8)


def _quantiles(values: np.ndarray, *shares: float) -> np.ndarray:
    ranks = [int(share * len(values)) for share in shares]
    return np.partition(values, ranks)[ranks]
