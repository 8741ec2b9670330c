from itertools import permutations, product

import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from core.imaging.head_alignment import align_upright
from core.imaging.morphology import grow, shrink
from core.imaging.rough_brain import rough_head
from core.imaging.template import load_template
from core.imaging.volume import Volume, transform
from tests.phantoms import pose, sample_head

angles = st.tuples(*[st.floats(-20, 20)] * 3)
shifts = st.tuples(*[st.floats(-500, 500)] * 3)


def ramp(shape, affine):
    """Each voxel holds a linear function of its position, which averaging and interpolation must preserve."""
    positions = transform(affine, np.indices(shape).reshape(3, -1))
    return Volume((np.array([1.0, -2.0, 0.5]) @ positions).reshape(shape).astype(np.float32), affine)


@given(st.tuples(*[st.integers(4, 13)] * 3), st.tuples(*[st.floats(0.4, 3)] * 3), angles, shifts)
def test_shrinking_and_cropping_leave_values_where_they_were(shape, spacing, degrees, shift):
    volume = ramp(shape, pose(degrees, shift) @ np.diag([*spacing, 1]))
    for changed in (volume.shrunk(2.0), volume.cropped(volume.positions(volume.data >= np.median(volume.data)), 0)):
        np.testing.assert_allclose(changed.data, ramp(changed.data.shape, changed.affine).data, atol=1e-3)


@given(angles, shifts)
def test_resampling_reads_each_voxel_at_its_position(degrees, shift):
    volume = ramp((20, 21, 22), pose((0, 0, 0), shift))
    grid = pose(degrees, np.add(shift, 8))
    np.testing.assert_allclose(volume.resampled((3, 4, 5), grid).data, ramp((3, 4, 5), grid).data, atol=1e-3)


def test_all_48_axis_orders_give_one_canonical_volume():
    volume = ramp((4, 5, 6), pose((5, -10, 15), (1, 2, 3)) @ np.diag([1, 2, 3, 1]))
    for order, signs in product(permutations(range(3)), product((1, -1), repeat=3)):
        stored = nib.Nifti1Image(volume.data, volume.affine).as_reoriented(np.column_stack([order, signs]))
        canonical = Volume(np.asarray(stored.dataobj), stored.affine).canonical()
        np.testing.assert_array_equal(canonical.data, volume.data)
        np.testing.assert_allclose(canonical.affine, volume.affine, atol=1e-9)


@given(st.integers(0, 1000), st.integers(1, 3))
def test_morphology_matches_scipy(seed, steps):
    mask = np.random.default_rng(seed).random((9, 10, 11)) > 0.9
    np.testing.assert_array_equal(grow(mask, steps), ndimage.binary_dilation(mask, iterations=steps))
    np.testing.assert_array_equal(shrink(~mask, steps), ndimage.binary_erosion(~mask, iterations=steps, border_value=1))


@pytest.fixture(scope="module")
def small_head():
    head = sample_head().shrunk(2.0)
    return head, align_upright(rough_head(head))[0].poses[0]


@given(degrees=angles, shift=shifts, scale=st.floats(0.8, 1.05))
def test_alignment_recovers_a_known_pose(small_head, degrees, shift, scale):
    head, upright = small_head
    motion = pose(degrees, shift) @ np.diag([scale, scale, scale, 1])
    found = align_upright(rough_head(Volume(head.data, motion @ head.affine).canonical()))[0].poses[0]
    points = load_template().mask.positions(load_template().mask.data > 0.5)[:, ::500]
    assert np.linalg.norm(transform(found, points) - transform(motion @ upright, points), axis=0).mean() < 0.7
