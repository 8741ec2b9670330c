import numpy as np
import pytest
from scipy.special import softmax
from sklearn import metrics

from core.evaluation.calibration import Scored, fit_calibration
from core.evaluation.metrics import Answers, score
from core.evaluation.paired import holm, paired_tests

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


def test_calibration_undoes_overconfidence_and_the_effect_of_level():
    random = np.random.default_rng(0)
    true = random.normal(size=(2000, 3))
    labels = np.array([random.choice(3, p=row) for row in softmax(true, axis=1)])
    levels = np.arange(8)
    by_level = np.outer(levels - 3.5, [0, 0.5, 1])
    scans = [Scored(3 * row + by_level, levels) for row in true]
    calibration = fit_calibration(scans, labels, np.arange(2000), 8)
    for chosen in (levels, [0], [7]):
        probabilities = [calibration.probabilities(scan.logits[chosen], levels[chosen]) for scan in scans]
        assert np.abs(probabilities - softmax(true, axis=1)).mean() < 0.02


def test_inconclusive_answers_are_counted_and_set_aside():
    impairment, labels = np.array([0.1, 0.4, 0.5, 0.6, 0.9, 0.8]), np.array([0, 1, 0, 0, 1, 0])
    figures = score(
        Answers(np.column_stack([1 - impairment, impairment]), labels, np.arange(6), np.full(6, np.nan)), CLASSES[:2]
    )
    assert (figures["inconclusive"], figures["conclusive_accuracy"]) == (0.5, 0.6667)


def test_paired_tests_find_a_real_difference_and_no_other():
    perfect, twin = (Answers(own, LABELS, ANSWERS.people, ANSWERS.ages) for own in (np.eye(4)[LABELS], PROBABILITIES))
    tests = paired_tests({"perfect": perfect, "noisy": ANSWERS, "twin": twin}, np.arange(100) % 5)
    assert tests[0]["auc_difference"] == pytest.approx(
        1 - metrics.roc_auc_score(LABELS > 0, -PROBABILITIES[:, 0]), abs=1e-4
    )
    assert max(tests[0]["p_bootstrap"], tests[0]["p_folds"]) < 0.05
    assert (tests[2]["p_bootstrap"], tests[2]["p_folds"], tests[2]["interval"]) == (1, 1, [0, 0])


def test_holm_matches_a_worked_example():
    np.testing.assert_allclose(holm(np.array([0.01, 0.04, 0.03, 0.005])), [0.03, 0.06, 0.06, 0.02])
