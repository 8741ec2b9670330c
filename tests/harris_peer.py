"""Harris points and their descriptors by scikit-image, one slice at a time."""

import numpy as np
from skimage import feature, filters, morphology

from core.imaging.harris_hog import POINTS


def peer_smoothed(image):
    return morphology.opening(filters.gaussian(image / np.float32(200), sigma=1, truncate=2), np.ones((3, 3), bool))


def peer_points(image):
    response = feature.corner_harris(image, k=0.05, sigma=1)
    return feature.peak_local_max(response, min_distance=3, threshold_abs=1e-6, num_peaks=POINTS)


def peer_descriptors(image, points):
    patches = (image[row - 8 : row + 8, column - 8 : column + 8] for row, column in points)
    return np.array([feature.hog(patch, 8, (4, 4), (4, 4), block_norm="L2") for patch in patches])
