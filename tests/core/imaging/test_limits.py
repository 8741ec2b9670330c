"""Inputs past a limit are small files with large claims. They are tried under caps that decoding them would break."""

import struct
import sys
import zipfile
import zlib

import nibabel as nib
import numpy as np
import pydicom
import pytest

from core.imaging.volume import Volume
from tests.commands import json_lines, run
from tests.dicom_files import write_enhanced, write_series

CAPS = """
import resource, deploy.predictor, deploy.outputs
used = int(open('/proc/self/statm').read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**29,) * 2)
resource.setrlimit(resource.RLIMIT_FSIZE, (2**24,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
"""
TINY = Volume(np.ones((4, 4, 14), np.int16), np.eye(4))


def claim_nifti(path, shape):
    header = nib.Nifti1Header()
    header.set_data_shape(shape)
    path.write_bytes(header.binaryblock + bytes(100))


def claim_png(path, side):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", struct.pack(">II5B", side, side, 8, 0, 0, 0, 0)) + chunk(b"IDAT", b"")
    )


def claim_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(3):
            archive.writestr(f"{number}.nii", b"0")
            archive.filelist[-1].file_size = 2**31 - 2


def claim_frames(path):
    dataset = pydicom.dcmread(write_enhanced(TINY, path))
    dataset.NumberOfFrames = 10**8
    dataset.save_as(path)


def claim_mgz(path):
    path.write_bytes(struct.pack(">7i", 1, 2000, 2000, 2000, 1, 3, 0) + bytes(400))


CLAIMS = {
    "axis.nii": (lambda path: claim_nifti(path, (1025, 64, 64)), "1,024 per axis"),
    "voxels.nii": (lambda path: claim_nifti(path, (1000, 1000, 1000)), "2^28"),
    "within_limits.nii": (lambda path: claim_nifti(path, (640, 640, 640)), "truncated"),
    "axis.mgh": (claim_mgz, "1,024 per axis"),
    "pixels.png": (lambda path: claim_png(path, 8100), "64 megapixels"),
    "bomb.png": (lambda path: claim_png(path, 60000), "64 megapixels"),
    "bomb.zip": (claim_zip, "4 GB unpacked"),
    "frames.dcm": (claim_frames, "5,000 per series"),
    "wide_series": (lambda path: write_series(TINY, path, Rows=30000, Columns=30000), "1,024 per axis"),
    "long_series": (lambda path: write_series(Volume(np.ones((2, 2, 5001)), np.eye(4)), path), "5,000 per series"),
}


@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux resource limits")
def test_each_limit_is_named_before_anything_is_decoded(tmp_path):
    for name, (write, _) in CLAIMS.items():
        write(tmp_path / name)
    lines = json_lines(run("deploy", "predict", "--json", *CLAIMS, before=CAPS, cwd=tmp_path))
    assert [line["input"] for line in lines] == list(CLAIMS)
    for line in lines:
        assert CLAIMS[line["input"]][1] in line["reason"], line
