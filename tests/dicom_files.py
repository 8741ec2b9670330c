"""Write volumes as DICOM, in the ways that scanners and archives do."""

import imagecodecs
import numpy as np
from pydicom import Dataset, dcmread
from pydicom.encaps import encapsulate
from pydicom.uid import (
    EnhancedMRImageStorage,
    ExplicitVRLittleEndian,
    JPEG2000Lossless,
    JPEGExtended12Bit,
    JPEGLosslessSV1,
    JPEGLSLossless,
    MRImageStorage,
    RLELossless,
    generate_uid,
)

PATIENT_NAME = "Zzyzx^Canary"
PATIENT_ID = "CANARY-7731"


def write_series(
    volume, folder, *, study="1.2.3", number=5, description="t1_mprage", echo_ms=3, repetition_ms=2300, **tags
):
    """One file for each axial slice, with shuffled names and no extension. Returns the paths in slice order."""
    folder.mkdir(parents=True, exist_ok=True)
    series, paths = generate_uid(), []
    for index, name in enumerate(np.random.default_rng(number).permutation(volume.data.shape[2])):
        dataset = _image(volume.data[:, :, index].T, MRImageStorage, study, series, number, description)
        dataset.EchoTime, dataset.RepetitionTime = echo_ms, repetition_ms
        dataset.update(_plane(volume, index) | tags)
        paths.append(folder / f"IM{number:02d}{name:04d}")
        dataset.save_as(paths[-1], enforce_file_format=True)
    return paths


def write_enhanced(volume, path):
    """One multi-frame file, with its frames shuffled and each scaled in its own way."""
    order = np.random.default_rng(0).permutation(volume.data.shape[2])
    factors = 1 + order % 3
    dataset = _image(
        volume.data.T[order] * factors[:, None, None], EnhancedMRImageStorage, "1.2.3", generate_uid(), 1, ""
    )
    dataset.NumberOfFrames = len(order)
    plane = _plane(volume, 0)
    dataset.SharedFunctionalGroupsSequence = [
        _item(
            PlaneOrientationSequence=[_item(ImageOrientationPatient=plane["ImageOrientationPatient"])],
            PixelMeasuresSequence=[_item(PixelSpacing=plane["PixelSpacing"])],
        )
    ]
    dataset.PerFrameFunctionalGroupsSequence = [
        _item(
            PlanePositionSequence=[_item(ImagePositionPatient=_plane(volume, index)["ImagePositionPatient"])],
            PixelValueTransformationSequence=[_item(RescaleSlope=f"{1 / factor:.8f}", RescaleIntercept=0)],
        )
        for index, factor in zip(order, factors, strict=True)
    ]
    dataset.save_as(path, enforce_file_format=True)
    return path


ENCODERS = {
    JPEGExtended12Bit: lambda pixels: imagecodecs.jpeg8_encode(pixels, 100, bitspersample=12),
    JPEGLosslessSV1: lambda pixels: imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, bitspersample=16),
    JPEGLSLossless: imagecodecs.jpegls_encode,
    JPEG2000Lossless: lambda pixels: imagecodecs.jpeg2k_encode(pixels, codecformat="j2k", reversible=True),
}
SYNTAXES = [RLELossless, *ENCODERS]


def compress(path, syntax):
    dataset = dcmread(path)
    if syntax == RLELossless:
        dataset.compress(syntax, generate_instance_uid=False)
    else:
        dataset.PixelData = encapsulate([bytes(ENCODERS[syntax](dataset.pixel_array))])
        dataset["PixelData"].is_undefined_length = True
        dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(path)


def _item(**values):
    item = Dataset()
    item.update(values)
    return item


def _plane(volume, index):
    lps = np.diag([-1, -1, 1, 1]) @ volume.affine
    return {
        "ImageOrientationPatient": (lps[:3, :2] / volume.spacing_mm[:2]).T.round(7).ravel().tolist(),
        "ImagePositionPatient": (lps @ [0, 0, index, 1])[:3].round(5).tolist(),
        "PixelSpacing": volume.spacing_mm[1::-1].round(6).tolist(),
    }


def _image(pixels, kind, study, series, number, description):
    dataset = _item(
        SOPClassUID=kind,
        Modality="MR",
        PatientName=PATIENT_NAME,
        PatientID=PATIENT_ID,
        StudyInstanceUID=study,
        SeriesInstanceUID=series,
        SeriesNumber=number,
        SeriesDescription=description,
    )
    dataset.set_pixel_data(np.ascontiguousarray(pixels, np.uint16), "MONOCHROME2", 16)
    dataset.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    return dataset
