"""From files to answers."""

import os
from collections.abc import Iterable, Iterator
from time import perf_counter

from core.bundle.shipped import open_model
from core.errors import UsageError
from core.imaging.atrophy import fluid_shares
from core.imaging.loading import load
from core.imaging.prepare import Prepared, QualityError
from core.imaging.sources import Source, find_scans
from core.imaging.views import network_input
from deploy.backends import Backend
from deploy.backends.onnx_runtime import OnnxRuntime
from deploy.prediction import Prediction

BACKENDS = ("auto", OnnxRuntime.name)
PathLike = str | os.PathLike[str]


class Predictor:
    """A model, loaded once. It keeps no scan, and threads can share it.

    Example:
        >>> prediction = Predictor().predict("head.nii.gz")
        >>> prediction.stage, prediction.probabilities
    """

    def __init__(self, model: PathLike | None = None, backend: str = "auto") -> None:
        """`model` is a shipped model's name or a bundle's folder."""
        if backend not in BACKENDS:
            raise UsageError(f"There is no backend {backend!r}. Choose one of: {', '.join(BACKENDS)}.")
        self.bundle = open_model(model)
        self.backend: Backend = OnnxRuntime(self.bundle.network_path)

    def predict(self, scan: PathLike) -> Prediction:
        """The answer for a file, folder or zip that holds one scan. Bad input is refused, not raised."""
        predictions = self.predict_many([scan])
        first = next(predictions)
        if next(predictions, None):
            raise UsageError(f"{os.fspath(scan)} holds several scans. Use predict_many for it.")
        return first

    def predict_many(self, scans: Iterable[PathLike]) -> Iterator[Prediction]:
        """One answer for each scan found, in input order."""
        if isinstance(scans, str | os.PathLike):
            scans = [scans]
        start = perf_counter()
        for source in find_scans(scans):
            yield self._answer(source, finding_seconds=perf_counter() - start)
            start = perf_counter()

    def _answer(self, source: Source, finding_seconds: float) -> Prediction:
        card, reference = self.bundle.card, self.bundle.reference
        loaded = load(source, reference, card.quality_limits)
        outcome, start = loaded.outcome, perf_counter()
        prepared = outcome if isinstance(outcome, Prepared) else None
        probabilities = atrophy = None
        if prepared:
            logits = self.backend.logits(network_input(prepared.slices, prepared.levels, card.input))
            pooled = card.calibration.probabilities(logits, prepared.levels)
            atrophy = card.controls.compare(fluid_shares(prepared.slices, prepared.levels, reference), prepared.levels)
            probabilities = dict(zip(card.classes, pooled.tolist(), strict=True))
        seconds = {
            "read": finding_seconds + loaded.read_seconds,
            "prepare": loaded.prepare_seconds,
            "network": perf_counter() - start,
        }
        return Prediction(
            input=source.name,
            status="ok" if prepared else "refused",
            reason=None if prepared else str(outcome)[0].upper() + str(outcome)[1:],
            model=self.bundle.name,
            backend=self.backend.name,
            stage=max(probabilities, key=probabilities.__getitem__) if probabilities else None,
            probabilities=probabilities,
            warnings=prepared.warnings if prepared else (),
            quality=outcome.quality if isinstance(outcome, Prepared | QualityError) else None,
            atrophy=atrophy,
            timing_ms={
                name: round(1000 * value, 1) for name, value in (seconds | {"total": sum(seconds.values())}).items()
            },
            prepared=prepared,
        )
