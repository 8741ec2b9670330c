"""Decode DICOM pixels. This module is also a pydicom decoding plugin, for the JPEG family through imagecodecs.

GDCM, pydicom's usual decoder, aborts the whole process on a damaged JPEG stream, and pylibjpeg's is under the GPL.
"""

import numpy as np
from pydicom import Dataset, uid
from pydicom.pixels import get_decoder, pixel_array
from pydicom.pixels.decoders.base import DecodeRunner

PLUGIN = "brainstage"
_CODECS = (
    dict.fromkeys(uid.JPEGTransferSyntaxes, "jpeg8_decode")
    | dict.fromkeys(uid.JPEGLSTransferSyntaxes, "jpegls_decode")
    | dict.fromkeys(
        [uid.JPEG2000Lossless, uid.JPEG2000, uid.HTJ2KLossless, uid.HTJ2KLosslessRPCL, uid.HTJ2K], "jpeg2k_decode"
    )
)
DECODER_DEPENDENCIES = dict.fromkeys(_CODECS, ("imagecodecs",))


def frame_pixels(dataset: Dataset, index: int) -> np.ndarray:
    """One frame's stored values, indexed (row, column)."""
    syntax = dataset.file_meta.setdefault("TransferSyntaxUID", uid.ImplicitVRLittleEndian).value
    image = pixel_array(dataset, index=index, raw=True, decoding_plugin=PLUGIN * (syntax in _CODECS))
    return image.mean(axis=2) if image.ndim == 3 else image


def is_available(syntax: uid.UID) -> bool:
    return syntax in _CODECS


def decode(stream: bytes, runner: DecodeRunner) -> bytes:
    import imagecodecs

    codec = getattr(imagecodecs, _CODECS[runner.transfer_syntax])
    shape = (runner.rows, runner.columns, runner.samples_per_pixel)[: 2 + (runner.samples_per_pixel > 1)]
    # Given `out`, a codec refuses a stream of another size before decoding it. The stream's depth is its own affair.
    for kind in ("u2", "i2", "u1", "i1"):
        try:
            return codec(stream, out=np.empty(shape, kind)).astype(runner.pixel_dtype).tobytes()
        except ValueError:
            continue
    raise ValueError("the stream does not have the size that the header declares")


for _syntax in _CODECS:
    get_decoder(_syntax).add_plugin(PLUGIN, (__name__, decode.__name__))
