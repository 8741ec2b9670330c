import numpy as np
import pytest


def assert_same(prediction, clean, *, least_correlation=0.98):
    """Probabilities within 0.02 and the same picture: probabilities alone would hide a mirror image."""
    assert prediction.probabilities == pytest.approx(clean.probabilities, abs=0.02)
    brain = clean.prepared.slices > 0
    assert np.corrcoef(prediction.prepared.slices[brain], clean.prepared.slices[brain])[0, 1] > least_correlation


def answered(predictor, path):
    """The prediction for a path, which must not be refused."""
    prediction = predictor.predict(path)
    assert prediction.status == "ok", prediction.reason
    return prediction
