"""Answers for the sample and for uploads. Only models and the public sample are shared between users."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from core.bundle.shipped import SAMPLE_SCAN
from core.errors import InputError
from core.imaging.limits import MOST_UPLOAD_BYTES
from deploy import Prediction, Predictor

MOST_SCANS = 50


@st.cache_resource(show_spinner=False)
def predictor_for(model: str) -> Predictor:
    return Predictor(model)


@st.cache_resource(show_spinner=False)
def sample_answer(model: str) -> Prediction:
    return replace(predictor_for(model).predict(SAMPLE_SCAN), input="Sample scan (Colin27, a healthy young adult)")


def upload_answers(model: str, uploads: Sequence[UploadedFile]) -> list[Prediction]:
    """The files are read as one folder, which is removed before this returns."""
    if sum(upload.size for upload in uploads) > MOST_UPLOAD_BYTES:
        raise InputError(f"These files come to more than the limit of {MOST_UPLOAD_BYTES // 2**30} GB per upload.")
    with TemporaryDirectory(prefix="brainstage-") as scratch:
        for upload in uploads:
            name = PureWindowsPath(upload.name).name.lstrip(".").replace("\0", "")[-100:] or "scan"
            path = next(
                path for number in count() if not (path := Path(scratch, f"{number}-" * bool(number) + name)).exists()
            )
            path.write_bytes(upload.getbuffer())
        found = list(
            islice(predictor_for(model).predict_many([path if len(uploads) == 1 else scratch]), MOST_SCANS + 1)
        )
    if len(found) > MOST_SCANS:
        raise InputError(
            f"This upload holds more than {MOST_SCANS} scans. Use `python -m deploy predict` for large batches."
        )
    together = uploads[0].name if len(uploads) == 1 else f"{len(uploads)} files"
    return [replace(answer, input=answer.input.removeprefix(scratch).lstrip("/\\") or together) for answer in found]
