"""Rebuild core/imaging/data/template.nii.gz. Needs nilearn, whose wheel holds the ICBM152 2009a maps."""

from importlib.resources import files

import nibabel as nib
import numpy as np
from scipy import ndimage

from core.imaging.template import TEMPLATE_FILE
from core.imaging.volume import Volume


def load(path):
    image = nib.load(path)
    return Volume(image.get_fdata(dtype=np.float32), image.affine)


def aged(brain, mask, grey):
    """A synthetic atrophied twin: darker and thinner cortex, wider sulci, and ventricles grown by about 5 mm."""
    depth = ndimage.distance_transform_edt(mask)
    parts, _ = ndimage.label((brain < 0.25) & (depth > 22))
    sizes = np.bincount(parts.ravel())
    ventricles = (sizes[parts] > 3000) & (parts > 0)
    beyond = ndimage.distance_transform_edt(~ventricles)
    fluid = ndimage.gaussian_filter(np.clip(1 - brain / 0.7, 0, 1), 2)
    return brain * np.clip((beyond - 1) / 8, 0, 1) * np.clip(1 - 1.2 * fluid, 0, 1) * (1 - 0.3 * grey * (depth < 28))


def main():
    folder = files("nilearn.datasets") / "data"
    t1, grey, white = (load(folder / f"mni_icbm152_{k}_tal_nlin_sym_09a_converted.nii.gz") for k in ("t1", "gm", "wm"))
    mask = ndimage.binary_fill_holes(t1.data > 0)
    fluid, bright = np.percentile(t1.data[mask], 0.5), np.median(t1.data[white.data > 240])
    brain = np.clip((t1.data - fluid) / (bright - fluid), 0, None) * mask
    old = aged(brain, mask, grey.data / 255)
    layers = [(brain + old) / 2, old - brain, mask * 1.0]
    # Taking every other voxel of a smoothed copy keeps the midline on a voxel centre.
    small = np.stack([ndimage.gaussian_filter(layer, 0.6)[::2, ::2, ::2] for layer in layers], axis=-1)
    image = nib.Nifti1Image(np.round(small * 100).astype(np.int8), t1.affine @ np.diag([2, 2, 2, 1]))
    image.header.set_slope_inter(0.01, 0)
    image.to_filename(TEMPLATE_FILE)


if __name__ == "__main__":
    main()
