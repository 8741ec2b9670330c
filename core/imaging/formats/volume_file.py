"""NIfTI-1 and -2, Analyze and MGZ. nibabel parses the header; the voxels are inflated straight into their array."""

import re
from math import prod
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.freesurfer.mghformat import MGHError, MGHHeader
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError

from core.errors import InputError
from core.imaging.formats.kinds import HEADER_BYTES, opened
from core.imaging.limits import check_pixel_count, check_volume_shape
from core.imaging.scan import Scan
from core.imaging.volume import Volume

CHUNK_BYTES = 2**22
_PAIR = re.compile(r"(.*)\.(hdr|img)(\.gz)?", re.IGNORECASE | re.DOTALL)


def read_volume_file(path: Path) -> Scan:
    header_path, data_path = pair_of(path)
    with opened(header_path) as stream:
        block = stream.read(HEADER_BYTES)
    try:
        header = _parse(block)
        declared, dtype = tuple(map(int, header.get_data_shape())), header.get_data_dtype()
        (slope, intercept), offset = header.get_slope_inter(), int(header.get_data_offset())
        affine, oriented, warnings = _geometry(header)
    except (HeaderDataError, WrapStructError, MGHError, KeyError, ValueError, OverflowError) as error:
        raise InputError("its header is damaged or cut short. Copy or convert it again.") from error
    if min(declared, default=0) < 1 or not 0 <= offset < 2**30:
        raise InputError("its header is damaged: it declares no voxels that can be read.")
    if (volumes := prod(declared[3:])) > 1:
        raise InputError(f"it is 4D: it holds {volumes} volumes, and one is expected. Choose the T1-weighted scan.")
    if dtype.kind not in "iuf":
        raise InputError("it holds colour or complex voxels. Choose the T1-weighted magnitude image.")
    shape = (*declared, 1, 1)[:3]
    kept = [axis for axis in range(3) if shape[axis] > 1]
    if len(kept) < 2:
        raise InputError("it holds a single line of voxels, not an image.")
    check_volume_shape(shape) if len(kept) == 3 else check_pixel_count(prod(shape))
    spacing = np.linalg.norm(affine[:3, :3], axis=0)[kept]
    if (
        not np.isfinite(affine).all()
        or spacing.min() < 1e-3
        or (len(kept) == 3 and np.linalg.cond(affine[:3, :3]) > 100)
    ):
        raise InputError("its header is damaged: the voxel size or orientation is impossible.")

    data = _voxels(data_path, offset, shape, dtype)
    if (slope or 1, intercept or 0) != (1, 0):
        with np.errstate(all="ignore"):
            data = data * np.float32(slope or 1) + np.float32(intercept or 0)
    if len(kept) == 2:
        return Scan(slices=(Volume(data.squeeze().astype(np.float32), np.diag([*spacing, 1])),))
    return Scan(volume=Volume(data, affine).canonical(), oriented=oriented, warnings=warnings)


def pair_of(path: Path) -> tuple[Path, Path]:
    """The files that hold the header and the voxels; the same file twice unless they are a .hdr and an .img."""
    if not (own := _PAIR.fullmatch(path.name)):
        return path, path
    pair = []
    for part in ("hdr", "img"):
        spellings = [case(part + end) for case in (str.lower, str.upper) for end in ("", ".gz")]
        options = [path] if own[2].lower() == part else [path.with_name(f"{own[1]}.{end}") for end in spellings]
        if not (found := next(filter(Path.is_file, options), None)):
            raise InputError(f"its .{part} file is missing. An Analyze scan needs its .hdr and .img files together.")
        pair.append(found)
    return pair[0], pair[1]


def _parse(block: bytes) -> Any:
    if block.startswith(b"\0\0\0\1"):
        return MGHHeader(block[:90], check=False)
    for kind in (nib.Nifti2Header, nib.Nifti1Header, nib.Spm2AnalyzeHeader):
        if kind.may_contain_header(block):
            header = kind(block[: kind.sizeof_hdr], check=False)
            header["pixdim"][1:4] = np.where(header["pixdim"][1:4] == 0, 1, np.abs(header["pixdim"][1:4]))
            if kind is not nib.Spm2AnalyzeHeader:
                header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1
                if header["magic"].item().startswith(b"n+"):
                    header["vox_offset"] = max(header["vox_offset"], kind.sizeof_hdr + 4)
            return header
    raise ValueError("unknown header")


def _geometry(header: Any) -> tuple[np.ndarray, bool, tuple[str, ...]]:
    """The affine in millimetres, whether the file really states an orientation, and any warning."""
    affine = header.get_best_affine().astype(float)
    if not isinstance(header, nib.Nifti1Header):
        return affine, isinstance(header, MGHHeader), ()
    has_qform, has_sform = header["qform_code"] > 0, header["sform_code"] > 0
    disagree = has_qform and has_sform and not np.allclose(header.get_qform(), affine, atol=0.1)
    # Some programs label millimetres as metres or microns, so the label counts only where millimetres make no sense.
    if not 0.05 < np.linalg.norm(affine[:3, 0]) < 50:
        affine[:3] *= {1: 1000, 3: 0.001}.get(int(header["xyzt_units"]) % 8, 1)
    warnings = ("The file's qform and sform disagree; the sform was used.",) if disagree else ()
    return affine, bool(has_qform or has_sform), warnings


def _voxels(path: Path, offset: int, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """Native byte order and at most four bytes a voxel, converted by chunks so that no wider copy is ever held."""
    truncated = InputError(
        "it is truncated: it holds fewer voxels than its header declares. Copy or download it again."
    )
    if prod(shape) * dtype.itemsize > 1032 * path.stat().st_size:  # The most that deflate can shrink anything.
        raise truncated
    data = np.empty(prod(shape), np.float32 if dtype.itemsize > 2 or dtype.kind == "f" else dtype.newbyteorder("="))
    step = CHUNK_BYTES // dtype.itemsize
    with opened(path) as stream, np.errstate(all="ignore"):
        stream.seek(offset)
        for start in range(0, len(data), step):
            part = data[start : start + step]
            chunk = stream.read(len(part) * dtype.itemsize)
            if len(chunk) < len(part) * dtype.itemsize:
                raise truncated
            part[:] = np.frombuffer(chunk, dtype)
        stream.read(CHUNK_BYTES)  # gzip checks its checksum only at the end.
    return data.reshape(shape, order="F")
