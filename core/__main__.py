"""python -m core: inspect a cohort, train on it, or score a model on it."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from core.cohort.labelling import Labelling
from core.cohort.reading import open_cohort
from core.cohort.summary import FILE_COLUMNS, file_rows, findings
from core.commands import HELP, model_option, run
from core.errors import require
from core.files import write_json
from core.imaging.grid import PLANES
from core.progress import note
from core.reports import print_cohort, print_metrics
from core.spreadsheet import write_csv

PATH = click.Path(path_type=Path)
cache_option = click.option(
    "--cache", type=PATH, metavar="DIR", help="Keep the prepared scans here, for later runs to use."
)


def cohort_options(command: Callable[..., None]) -> Callable[..., None]:
    @click.argument("data", type=click.Path(exists=True, path_type=Path))
    @click.option(
        "--labels",
        type=PATH,
        metavar="TABLE",
        help="A CSV, TSV or xlsx table. [default: class folders, or tables in DATA]",
    )
    @click.option("--label-column", metavar="NAME", help="The table's column of labels, if it is not recognised.")
    @click.option("--classes", metavar="A,B,...", help="The classes to use, from unimpaired to most severe.")
    @wraps(command)
    def with_labelling(labels: Path | None, label_column: str | None, classes: str | None, **options: Any) -> None:
        stated = [name.strip() for name in (classes or "").split(",") if name.strip()]
        command(labelling=Labelling(labels, label_column, stated), **options)

    return with_labelling


@click.group(context_settings=HELP)
def main() -> None:
    """Work with cohorts. DATA is a folder, a zip or a Parquet file."""


@main.command()
@cohort_options
@click.option("--out", type=PATH, metavar="FILE.csv", help="Write one row for each file.")
def inspect(data: Path, labelling: Labelling, out: Path | None) -> None:
    """Show the people, classes, ages, duplicates and leakage in DATA."""
    if out and labelling.table and out.resolve() == labelling.table.resolve():
        raise click.UsageError("--out would replace the table given with --labels.")
    with open_cohort(data, labelling, read_volumes=True) as cohort:
        print_cohort(cohort)
        if out:
            write_csv(out, FILE_COLUMNS, file_rows(cohort))


@main.command()
@cohort_options
@click.option("--method", required=True, metavar="NAME", help="The method to train, such as sccan.")
@click.option(
    "--out", required=True, type=PATH, metavar="DIR", help="The bundle to write. Run the same command again to resume."
)
@click.option(
    "--protocol", type=click.Choice(["person"]), default="person", expose_value=False, help="Folds grouped by person."
)
@click.option(
    "--plane", type=click.Choice(PLANES), help="How to cut 3D scans. [default: axial, or the pictures' own plane]"
)
@click.option("--folds", type=click.IntRange(2), default=5, show_default=True)
@click.option("--epochs", type=click.IntRange(1), help="The most epochs for each fold. [default: the method's]")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True)
@cache_option
@click.option("--description", default="", help="What the data is, for the model card.")
@click.option("--terms", default="", help="The data's terms of use, for the model card.")
@click.option("--overwrite", is_flag=True, help="Replace a finished model in --out.")
def train(data: Path, labelling: Labelling, method: str, out: Path, overwrite: bool, **settings: Any) -> None:
    """Cross-validate a method on DATA, then train it on everyone and write a bundle."""
    require("Training", "train", "torch", "sklearn", "safetensors", "filelock")
    from core.bundle.folder import Bundle
    from core.methods.registry import find_method
    from core.training.output import publish, work_folder
    from core.training.run import Settings, train_bundle
    from export.from_torch import write_onnx

    chosen = find_method(method)
    with work_folder(out, overwrite=overwrite) as work, open_cohort(data, labelling) as cohort:
        note("" if cohort.people_unknown or cohort.order_unknown else "\n".join(findings(cohort)))
        publish(train_bundle(cohort, chosen, Settings(**settings), work, write_onnx), out, overwrite=overwrite)
    print_metrics(Bundle.open(out).metrics)
    note(f"Wrote {out}")


@main.command()
@cohort_options
@model_option
@cache_option
@click.option("--out", type=PATH, metavar="FILE.json", help="Write every figure and curve.")
def evaluate(data: Path, labelling: Labelling, model: str | None, cache: Path | None, out: Path | None) -> None:
    """Score a finished model on DATA."""
    require("Evaluation", "train", "sklearn")
    from core.evaluation.other_cohort import evaluate_on
    from deploy import Predictor

    predictor = Predictor(model)
    with open_cohort(data, labelling) as cohort:
        metrics = evaluate_on(cohort, predictor.bundle, predictor.backend.logits, cache)
    print_metrics(metrics)
    if out:
        write_json(out, metrics)


if __name__ == "__main__":
    run(main, "python -m core")
