"""Several methods and the dull baselines on the same folds."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from core.evaluation.baselines import baseline_answers
from core.evaluation.metrics import score
from core.evaluation.paired import paired_tests
from core.files import write_json
from core.methods.method import AnyMethod
from core.training.run import WriteOnnx, train_bundle
from core.training.study import Study

COMPARISON_FILE = "comparison.json"
FORMAT_VERSION = 1


def compare_methods(study: Study, methods: Sequence[AnyMethod], folder: Path, write_onnx: WriteOnnx) -> dict[str, Any]:
    """Write a bundle for each method, and the comparison, to `folder`."""
    shutil.rmtree(folder, ignore_errors=True)
    results = {method.name: train_bundle(study, method, folder / method.name, write_onnx) for method in methods}
    baselines = baseline_answers(study.data, study.grid.reference, study.folds)
    rows = {name: {"training": result.card.training, "metrics": result.metrics} for name, result in results.items()}
    comparison = {
        "format": FORMAT_VERSION,
        "protocol": "person",
        "notes": study.data.notes,
        "methods": rows,
        "baselines": {name: {"metrics": score(answers, study.data.classes)} for name, answers in baselines.items()},
        "paired": paired_tests({name: result.answers for name, result in results.items()} | baselines, study.folds),
    }
    write_json(folder / COMPARISON_FILE, comparison)
    return comparison
