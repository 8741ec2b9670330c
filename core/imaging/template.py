"""The standard space: MNI ICBM152 2009a at 2 mm. `docs/imaging.md` says how the file is made."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import nibabel as nib
import numpy as np

from core.imaging.volume import Volume

TEMPLATE_FILE = Path(__file__).parent / "data" / "template.nii.gz"


@dataclass(frozen=True)
class Template:
    """Volumes on one grid, with white matter near 1 and fluid near 0.

    Attributes:
        brain: midway between the T1 average, which is of young adults, and a synthetic atrophied copy of it.
        ageing: that copy less the average.
        mask: the share of each voxel that is inside the brain.
    """

    brain: Volume
    ageing: Volume
    mask: Volume


@cache
def load_template() -> Template:
    image = nib.Nifti1Image.from_filename(TEMPLATE_FILE)
    layers = image.get_fdata(dtype=np.float32)
    return Template(*(Volume(layers[..., index], image.affine) for index in range(layers.shape[-1])))
