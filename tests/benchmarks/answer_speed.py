"""Raw head to answer, beside ANTsPy and SimpleITK, with each one's correlation to the same person's Kaggle slices.

The peers align to the whole-head sample, which is in template space. They stop at the resampled slab, so their times
leave out normalisation and the network. Install them with the `benchmarks` extra.
"""

import tempfile
from pathlib import Path
from time import perf_counter

import ants
import numpy as np
import SimpleITK as sitk

from core.bundle.shipped import SAMPLE_SCAN
from core.imaging.formats.volume_file import read_volume_file
from core.imaging.prepare import clean
from core.imaging.volume import Volume
from deploy import Predictor
from tests.phantoms import save_volume
from tests.real_data import TWINS, kaggle_stack

predictor = Predictor()
reference = predictor.bundle.reference


def ours(path, grid):
    return predictor.predict(path).prepared.slices


def ants_affine(path, grid, *, n4):
    moving = ants.image_read(str(path))
    moving = ants.n4_bias_field_correction(moving) if n4 else moving
    fit = ants.registration(ants.image_read(str(SAMPLE_SCAN)), moving, "Affine", outprefix=f"{grid}.")
    return ants.apply_transforms(ants.image_read(str(grid)), moving, fit["fwdtransforms"]).numpy()


def itk_affine(path, grid, *, shrink, share):
    fixed, moving = (sitk.ReadImage(file, sitk.sitkFloat32) for file in (SAMPLE_SCAN, path))
    small = [sitk.BinShrink(image, [shrink] * 3) for image in (fixed, moving)]
    start = sitk.CenteredTransformInitializer(
        *small, sitk.AffineTransform(3), sitk.CenteredTransformInitializerFilter.MOMENTS
    )
    method = sitk.ImageRegistrationMethod()
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(share, seed=1)
    method.SetInterpolator(sitk.sitkLinear)
    method.SetOptimizerAsRegularStepGradientDescent(
        2.0, 0.01, 200, relaxationFactor=0.7, gradientMagnitudeTolerance=1e-8
    )
    method.SetOptimizerScalesFromPhysicalShift()
    method.SetShrinkFactorsPerLevel([2, 1])
    method.SetSmoothingSigmasPerLevel([4, 0])
    method.SetInitialTransform(start)
    return sitk.GetArrayFromImage(sitk.Resample(moving, sitk.ReadImage(grid), method.Execute(*small))).T


PIPELINES = {
    "BrainStage, to the answer": ours,
    "ANTsPy N4 + affine": lambda *files: ants_affine(*files, n4=True),
    "ANTsPy affine": lambda *files: ants_affine(*files, n4=False),
    "SimpleITK 2 mm, 5% sampled": lambda *files: itk_affine(*files, shrink=2, share=0.05),
    "SimpleITK 4 mm, 5% sampled": lambda *files: itk_affine(*files, shrink=4, share=0.05),
}


def main():
    mask = reference.mask.T
    with tempfile.TemporaryDirectory() as scratch:
        # ITK takes no shear, so the peers cut a plain box, which is put on the model's grid outside the timing.
        on_sample = predictor.predict(SAMPLE_SCAN).prepared.affine
        box = np.array([[1, 0, 0, -80], [0, 1, 0, -112], [0, 0, 1, -18], [0, 0, 0, 1.0]])
        grid = save_volume(Volume(np.zeros((160, 190, 56), np.uint8), box), Path(scratch, "grid.nii"))
        heads = {
            person: save_volume(read_volume_file(path).volume, Path(scratch, f"{person}.nii.gz"))
            for person, path in TWINS.items()
        }
        first = None
        for name, pipeline in PIPELINES.items():
            seconds, correlations = [], []
            for person, path in heads.items():
                start = perf_counter()
                result = pipeline(path, grid)
                seconds.append(perf_counter() - start)
                if pipeline is not ours:
                    stack = Volume(result, box).resampled(reference.spec.shape, on_sample).data
                    result = clean(stack, reference, np.arange(stack.shape[2])).T
                correlations.append(np.corrcoef(result[mask], kaggle_stack(person)[mask])[0, 1])
            first = first or np.median(seconds)
            print(
                f"{name:28}{np.median(seconds):7.2f} s{np.median(seconds) / first:6.0f}x   r =",
                np.round(correlations, 2),
                flush=True,
            )


if __name__ == "__main__":
    main()
