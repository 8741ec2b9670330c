import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from core.evaluation.calibration import fit_calibration
from core.evaluation.metrics import Answers, score

CLASSES = ("none", "very mild", "mild", "moderate")
LABELS = np.repeat([0, 1, 2, 3], [50, 30, 18, 2])
PROBABILITIES = softmax(np.random.default_rng(0).normal(size=(100, 4)) + np.eye(4)[LABELS], axis=1)
ANSWERS = Answers(PROBABILITIES, LABELS, np.arange(100), np.full(100, np.nan))


@pytest.fixture(scope="module")
def figures():
    return score(ANSWERS, CLASSES)


def test_figures_match_scikit_learn(figures):
    called = PROBABILITIES.argmax(axis=1)
    expected = {
        "person_auc": metrics.roc_auc_score(LABELS > 0, 1 - PROBABILITIES[:, 0]),
        "accuracy": metrics.accuracy_score(LABELS, called),
        "balanced_accuracy": metrics.recall_score(LABELS, called, labels=[0, 1, 2], average="macro"),
        "quadratic_kappa": metrics.cohen_kappa_score(LABELS, called, weights="quadratic"),
        "brier": metrics.brier_score_loss(LABELS > 0, 1 - PROBABILITIES[:, 0]),
    }
    for name, value in expected.items():
        assert figures[name] == pytest.approx(value, abs=1e-4)
        assert figures["intervals"][name][0] < value < figures["intervals"][name][1]
    assert figures["classes"]["mild"]["f1"] == pytest.approx(metrics.f1_score(LABELS == 2, called == 2), abs=1e-4)


def test_class_of_two_people_is_not_estimable(figures):
    assert figures["classes"]["moderate"] == {"people": 2, "estimable": False}


def test_repeat_scans_neither_add_weight_nor_narrow_intervals(figures):
    assert score(ANSWERS.take(np.arange(100).repeat(1 + 3 * (LABELS == 1))), CLASSES) == figures


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    true = random.normal(size=(2000, 3))
    labels = np.array([random.choice(3, p=row) for row in softmax(true, axis=1)])
    logits = [np.tile(3 * row, (8, 1)) for row in true]
    calibration = fit_calibration(logits, labels, np.arange(2000))
    assert np.abs([calibration.probabilities(own) for own in logits] - softmax(true, axis=1)).mean() < 0.02
