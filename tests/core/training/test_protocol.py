"""The protocol, with a small network that can learn people by heart."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from core.cohort.splits import person_folds
from core.evaluation.metrics import auc
from core.imaging.grid import InputSpec, standard_grid
from core.methods.method import Augmentation, Method, Recipe
from core.progress import progress_bar
from core.training.augment import augment
from core.training.cross_validation import cross_validate
from core.training.hardware import Hardware
from core.training.loop import Trainer, scan_logits
from core.training.samples import Samples
from tests.phantoms import sample_slice

SPEC = InputSpec.from_affine("axial", (24, 24, 4), np.eye(4))
STILL = Augmentation(0, 0, 0, 0, 0, 0, 0)
PEOPLE = 200
MEMORISER = Method(
    "memoriser",
    lambda spec, classes: nn.Sequential(nn.Conv2d(1, 128, 24), nn.ReLU(), nn.Flatten(), nn.Linear(128, classes)),
    Recipe(
        epochs=25,
        batch_size=32,
        learning_rate=2e-3,
        weight_decay=0,
        samples_per_person=8,
        patience=3,
        augmentation=STILL,
    ),
)


def trainer(signal, device="cpu"):
    """Each person is a random pattern, scanned twice. `signal` is how much the label brightens it."""
    random = np.random.default_rng(0)
    labels = random.permutation(np.arange(PEOPLE) % 2)
    patterns = (random.random((PEOPLE, 1, 24, 24)) < 0.1) * 200 + signal * labels[:, None, None, None]
    images = patterns.repeat(8, axis=0).astype(np.uint8)
    samples = Samples(images, np.arange(2 * PEOPLE).repeat(4), labels.repeat(2), np.arange(PEOPLE).repeat(2))
    return Trainer(MEMORISER, SPEC, 2, samples, Hardware.choose(device))


def folds_of(trainer, count):
    return person_folds(trainer.samples.people, trainer.samples.labels, count, 0)


def auc_of(logits, labels):
    return auc(np.array([np.diff(own.mean(axis=0))[0] for own in logits]), labels > 0)


def test_labels_shuffled_by_person_score_at_chance_though_they_can_be_memorised(tmp_path):
    shuffled, everyone = trainer(signal=0), np.ones(2 * PEOPLE, bool)
    by_heart = shuffled.fit(
        everyone, ~everyone, epochs=25, seed=0, checkpoint=tmp_path / "all.pt", bar=progress_bar("", 25)
    )
    assert (
        auc_of(scan_logits(by_heart.network, shuffled.samples, everyone, shuffled.hardware), shuffled.samples.labels)
        > 0.99
    )
    result = cross_validate(shuffled, folds_of(shuffled, 5), 0, tmp_path)
    assert auc_of(result.logits, shuffled.samples.labels) == pytest.approx(0.5, abs=0.12)
    assert all(len(run.history) == run.best_epoch + 3 < 25 for run in result.runs)


@pytest.mark.parametrize(
    "device", ["cpu", pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"))]
)
def test_real_signal_is_found(device, tmp_path):
    learnable = trainer(signal=30, device=device)
    assert auc_of(cross_validate(learnable, folds_of(learnable, 2), 0, tmp_path).logits, learnable.samples.labels) > 0.9


def test_augmentation_without_strength_only_mirrors():
    image = torch.tensor(sample_slice() / 128, dtype=torch.float32).clamp(max=1.2).expand(16, 1, -1, -1)
    torch.manual_seed(0)
    changed = augment(image.clone(), standard_grid("axial"), STILL)
    same, mirrored = ((changed - twin).abs().amax(dim=(1, 2, 3)) < 1e-3 for twin in (image, image.flip(3)))
    assert (same ^ mirrored).all()
    assert 0 < same.sum() < 16
    torch.testing.assert_close(augment(image.clone(), standard_grid("sagittal"), STILL), image, atol=1e-3, rtol=0)
    assert (
        augment(image.clone(), standard_grid("sagittal"), replace(STILL, rotation_degrees=10)) - image
    ).abs().mean() > 0.01
