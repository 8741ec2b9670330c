"""Synthetic scans made from the sample head, which is lopsided as real heads are."""

from functools import cache

import nibabel as nib
import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial.transform import Rotation

from core.bundle.shipped import SAMPLE_SCAN
from core.imaging.formats.volume_file import read_volume_file
from core.imaging.template import load_template
from core.imaging.volume import Volume


@cache
def sample_head():
    return read_volume_file(SAMPLE_SCAN).volume


@cache
def sample_brain_mask():
    """The sample is in template space, so the template's mask fits it."""
    head = sample_head()
    return load_template().mask.resampled(head.data.shape, head.affine).data > 0.3


@cache
def phantom(seed, atrophy=0.0):
    """A 2 mm head with its own gyri and, for `atrophy` up to 1, wider ventricles and sulci."""
    head, template = sample_head().shrunk(2.0), load_template()
    ageing = template.ageing.resampled(head.data.shape, head.affine).data
    data = head.data * np.clip(1 + 1.6 * atrophy * ageing, 0.25, 1)
    random = np.random.default_rng(seed)
    warp = [
        ndimage.zoom(random.normal(0, 1.5, (16, 18, 16)), np.divide(data.shape, (16, 18, 16)), order=1)
        for _ in range(3)
    ]
    data = ndimage.map_coordinates(data, np.indices(data.shape) + warp, order=1)
    return Volume((data * 8).astype(np.int16), head.affine)


def pose(degrees, shift_mm=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_rotvec(degrees, degrees=True).as_matrix(), shift_mm
    return matrix


def moved(volume, degrees, shift_mm=(0, 0, 0)):
    """The head turned about the middle of its scan and resampled, as if it had lain that way in a 256 mm cube."""
    centre = (volume.affine @ [*np.divide(volume.data.shape, 2), 1])[:3]
    cube = pose((0, 0, 0), (-128, -128, -128))
    data = volume.resampled((256,) * 3, pose((0, 0, 0), centre) @ pose(degrees, shift_mm) @ cube).data
    return Volume(data, cube)


def with_noise(volume, share, seed=0):
    """Rician noise, with a standard deviation of `share` of white matter."""
    white = np.percentile(volume.data[volume.data > volume.data.mean()], 70)
    real, imaginary = np.random.default_rng(seed).standard_normal((2, *volume.data.shape), np.float32) * np.float32(
        share * white
    )
    return Volume(np.hypot(volume.data + real, imaginary), volume.affine)


def with_bias(volume, strength):
    x, y, z = np.meshgrid(
        *(np.linspace(-1, 1, size, dtype=np.float32) for size in volume.data.shape), indexing="ij", sparse=True
    )
    return Volume(volume.data * np.exp(strength * (x - 0.7 * y + 0.5 * z - x**2 - y**2)), volume.affine)


def with_contrast(fluid, grey, white):
    """The sample with other tissue brightnesses: a synthetic T2, FLAIR, PD or CT."""
    head = sample_head()
    return Volume(
        np.interp(head.data, [0, 30, 85, 112, 255], [0, fluid, grey, white, white]).astype(np.float32)
        * sample_brain_mask(),
        head.affine,
    )


def sample_slice(z_mm=14, *, masked=True):
    """An axial slice as a viewer shows it: (row, column), forehead up."""
    data = sample_head().data * (sample_brain_mask() if masked else 1)
    return np.ascontiguousarray(data[::-1, ::-1, z_mm + 71].T.astype(np.uint8))


def save_volume(volume, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.save(nib.Nifti1Image(volume.data, volume.affine), path)
    return path


def save_picture(array, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(array).save(path, **options)
    return path
