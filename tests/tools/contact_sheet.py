"""Draw every real head as the model sees it, above the same cut of the raw scan with the kept brain outlined."""

import sys

import numpy as np
from PIL import Image, ImageDraw

from core.imaging.morphology import grow, shrink
from core.imaging.sources import find_scans
from deploy import Predictor
from tests.real_data import DATA

LEVELS = (1, 16, 30)


def main(out):
    predictor, inputs, columns = Predictor(), [DATA / "heads", DATA / "dicom/studyforrest_t1.zip"], []
    for source, prediction in zip(find_scans(inputs), predictor.predict_many(inputs), strict=True):
        slices = prediction.prepared.slices
        raw = source.readers[0]().volume.resampled(slices.shape[::-1], prediction.prepared.affine).data.T
        raw = (
            np.clip(raw / np.percentile(raw[slices > 0], 90) * 200, 0, 255)
            .astype(np.uint8)[..., None]
            .repeat(3, axis=3)
        )
        kept = shrink(grow(slices > 0, 5, (1, 2)), 5, (1, 2))
        raw[kept & ~shrink(kept, 1, (1, 2))] = (255, 120, 0)
        tiles = [tile[::-1] for level in LEVELS for tile in (slices[level, ..., None].repeat(3, axis=2), raw[level])]
        image = Image.fromarray(np.vstack(tiles))
        ImageDraw.Draw(image).text((2, 2), source.name.split("/")[-1][:24], fill="yellow")
        columns.append(image)
    Image.fromarray(np.hstack(columns)).save(out)


if __name__ == "__main__":
    main(sys.argv[1])
