import numpy as np
import pytest

from core.imaging.harris_hog import BORDER, describe, harris_hog, harris_points, shift_comparisons, smoothed
from tests.harris_peer import peer_descriptors, peer_points, peer_smoothed


@pytest.fixture(scope="module")
def slices(sample_answer):
    return sample_answer.prepared.slices


@pytest.mark.parametrize("level", [0, 13, 31])
def test_points_and_descriptors_match_scikit_image(slices, level):
    rows, columns = (np.flatnonzero(slices.any(axis=axes)) for axes in ((0, 2), (0, 1)))
    theirs = peer_smoothed(np.pad(slices[level, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1], BORDER))
    ours = smoothed(slices)
    np.testing.assert_allclose(ours[level], theirs, atol=1e-5)
    points = harris_points(ours)[level]
    np.testing.assert_array_equal(points, peer_points(theirs))
    # A gradient that lies exactly between two bins may round into either.
    differences = np.abs(describe(ours[level], points).reshape(len(points), -1) - peer_descriptors(ours[level], points))
    assert np.mean(differences > 1e-4) < 0.02


def test_shift_comparisons_follow_the_papers_equation():
    cells = np.random.default_rng(0).random((3, 4, 4, 8))
    for shift, own_bin in np.ndindex(8, 8):
        right = cells[:, :, :-1, own_bin] >= cells[:, :, 1:, (own_bin + shift) % 8]
        below = cells[:, :-1, :, own_bin] >= cells[:, 1:, :, (own_bin + shift) % 8]
        np.testing.assert_allclose(shift_comparisons(cells)[:, shift, own_bin], [right.mean(), below.mean()])


def test_features_of_a_slice_do_not_depend_on_its_neighbours(slices):
    np.testing.assert_array_equal(
        harris_hog(slices)[[5, 30]], np.concatenate([harris_hog(slices[[level]]) for level in (5, 30)])
    )
    assert not harris_hog(np.zeros_like(slices[:1])).any()
