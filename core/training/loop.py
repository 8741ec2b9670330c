"""The one training loop, for every method, on CPU and CUDA."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn, update_bn
from tqdm import tqdm

from core.errors import BrainStageError
from core.files import replacing
from core.imaging.grid import InputSpec
from core.methods.method import Method
from core.progress import note
from core.training.augment import augment
from core.training.hardware import Hardware
from core.training.samples import Samples

AVERAGE_EVERY = 4  # Steps. Averaging the weights costs as much as the optimiser, and need not follow every step.
AVERAGE_OVER_EPOCHS = 1.5
FEWEST_STEPS_PER_EPOCH = 8
NORMALISATION_BATCHES = 12


@dataclass(frozen=True)
class Trained:
    """`network` has the averaged weights of the best epoch. `history` has one entry for each epoch run."""

    network: nn.Module
    best_epoch: int
    history: list[dict[str, float]]


@dataclass(frozen=True)
class Trainer:
    method: Method
    spec: InputSpec
    class_count: int
    samples: Samples
    hardware: Hardware

    @property
    def epochs(self) -> int:
        return self.method.recipe.epochs

    def fit(
        self, training: np.ndarray, validation: np.ndarray, *, epochs: int, seed: int, checkpoint: Path, bar: tqdm
    ) -> Trained:
        """Train on the scans where `training` is true, stopping early if `validation` selects any.

        A checkpoint follows each epoch, and each epoch has its own seed, so a resumed run gives the same weights.
        """
        recipe = self.method.recipe
        torch.manual_seed(seed)
        network = self.hardware.place(self.method.build(self.spec, self.class_count), self.spec)
        optimiser = torch.optim.AdamW(
            network.parameters(), recipe.learning_rate, weight_decay=recipe.weight_decay, fused=True
        )
        steps = len(self._draw(training, np.random.default_rng(seed)))
        decay = max(0, 1 - AVERAGE_EVERY / (AVERAGE_OVER_EPOCHS * steps))
        averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay))
        parts: dict[str, nn.Module | torch.optim.Optimizer] = {
            "network": network,
            "optimiser": optimiser,
            "averaged": averaged,
        }

        history: list[dict[str, float]] = []
        best, best_epoch = averaged.module.state_dict(), 0
        if saved := _load(checkpoint):
            history, best, best_epoch = saved["history"], saved["best"], saved["best_epoch"]
            for name, part in parts.items():
                part.load_state_dict(saved[name])
            note(f"Resuming {checkpoint.stem} after epoch {len(history)}.")
        bar.total -= len(history)

        while (epoch := len(history)) < epochs and epoch - best_epoch < recipe.patience:
            start = perf_counter()
            random = np.random.default_rng([seed, epoch])
            torch.manual_seed(int(random.integers(2**62)))
            batches = self._draw(training, random)
            total = torch.zeros((), device=self.hardware.device)
            for step, batch in enumerate(batches):
                warmth = min(1, (epoch * steps + step + 1) / steps)
                optimiser.param_groups[0]["lr"] = recipe.learning_rate * warmth * (1 - 0.9 * epoch / recipe.epochs)
                total += self._step(network, optimiser, batch)
                if step % AVERAGE_EVERY == AVERAGE_EVERY - 1:
                    averaged.update_parameters(network)
                bar.update(1 / steps)
            if not total.isfinite():
                raise BrainStageError(f"Training diverged in epoch {epoch + 1}: the loss is not a number.")
            # Running batch statistics lag far behind in a short schedule, and are not those of the averaged weights.
            with self.hardware.autocast():
                update_bn(
                    (self.hardware.images(self.samples.images[b]) for b in batches[:NORMALISATION_BATCHES]), averaged
                )
            history.append({"training_loss": total.item() / steps, "samples": batches.size})
            if validation.any():
                history[-1]["validation_loss"] = self._loss(averaged.module, validation)
            losses = [entry.get("validation_loss", 0) for entry in history]
            if losses[-1] <= min(losses):
                best_epoch, best = (
                    epoch + 1,
                    {name: value.clone() for name, value in averaged.module.state_dict().items()},
                )
            history[-1]["seconds"] = perf_counter() - start
            state = {name: part.state_dict() for name, part in parts.items()}
            with replacing(checkpoint) as temporary, temporary.open("wb") as stream:
                torch.save(state | {"history": history, "best": best, "best_epoch": best_epoch}, stream)
        bar.total -= epochs - len(history)

        network.load_state_dict(best)
        round_to_half(network)
        return Trained(network.eval(), best_epoch, history)

    def _step(self, network: nn.Module, optimiser: torch.optim.Optimizer, batch: np.ndarray) -> torch.Tensor:
        images = self.hardware.images(self.samples.images[batch])
        if strength := self.method.recipe.augmentation:
            images = augment(images, self.spec, strength)
        labels = torch.from_numpy(self.samples.labels[self.samples.scans[batch]]).to(self.hardware.device)
        with self.hardware.autocast():
            loss = functional.cross_entropy(network(images), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.detach()

    def _draw(self, scans: np.ndarray, random: np.random.Generator) -> np.ndarray:
        """One epoch as (steps, batch size) samples, in which every person counts the same."""
        recipe = self.method.recipe
        indices = self.samples.of_scans(scans)
        _, owner, counts = np.unique(
            self.samples.people[self.samples.scans[indices]], return_inverse=True, return_counts=True
        )
        steps = max(FEWEST_STEPS_PER_EPOCH, len(counts) * recipe.samples_per_person // recipe.batch_size)
        people = random.permutation(np.resize(random.permutation(len(counts)), steps * recipe.batch_size))
        by_person = indices[np.argsort(owner, kind="stable")]
        return by_person[(np.cumsum(counts) - counts)[people] + random.integers(counts[people])].reshape(steps, -1)

    def _loss(self, network: nn.Module, scans: np.ndarray) -> float:
        logits = scan_logits(network, self.samples, scans, self.hardware, exact=False)
        pooled = torch.tensor(np.array([own.mean(axis=0) for own in logits]))
        return functional.cross_entropy(pooled, torch.from_numpy(self.samples.labels[scans])).item()


def scan_logits(
    network: nn.Module, samples: Samples, scans: np.ndarray, hardware: Hardware, *, exact: bool = True
) -> list[np.ndarray]:
    """The logits, shaped (samples, classes), of each scan where `scans` is true."""
    network.eval()
    with torch.no_grad(), hardware.autocast(exact=exact):
        batches = (hardware.images(samples.images[samples.scans == scan]) for scan in np.flatnonzero(scans))
        return [network(batch).float().cpu().numpy() for batch in batches]


def round_to_half(network: nn.Module) -> None:
    """Bundles store half precision. Rounding first makes every reported figure that of the stored weights."""
    for value in network.state_dict().values():
        if value.is_floating_point():
            value.copy_(value.half())


def _load(checkpoint: Path) -> dict | None:
    if not checkpoint.exists():
        return None
    try:
        return torch.load(checkpoint, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
        note(f"{checkpoint} is damaged, so that part is trained again.")
        return None
