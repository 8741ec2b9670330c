"""python -m core: inspect a cohort, train or compare methods on it, or score a model on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from core.cohort.labelling import Labelling
from core.cohort.reading import open_cohort
from core.cohort.summary import FILE_COLUMNS, file_rows, findings
from core.commands import HELP, model_option, run
from core.errors import require
from core.files import write_json
from core.imaging.grid import PLANES
from core.progress import note
from core.reports import print_cohort, print_comparison, print_metrics
from core.spreadsheet import write_csv

if TYPE_CHECKING:
    from core.methods.method import AnyMethod
    from core.training.study import Study

TRAINING_MODULES = ("torch", "sklearn", "safetensors", "filelock")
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


def training_options(command: Callable[..., None]) -> Callable[..., None]:
    options = [
        click.option("--out", required=True, type=PATH, metavar="DIR", help="Run the same command again to resume."),
        click.option("--protocol", type=click.Choice(["person"]), default="person", expose_value=False),
        click.option(
            "--plane", type=click.Choice(PLANES), help="How to cut 3D scans. [default: axial, or the pictures' own]"
        ),
        click.option("--folds", type=click.IntRange(2), default=5, show_default=True),
        click.option("--epochs", type=click.IntRange(1), help="The most epochs for each fold. [default: the method's]"),
        click.option("--seed", type=click.IntRange(0), default=0, show_default=True),
        click.option("--device", type=click.Choice(["auto", "cpu", "cuda"]), default="auto", show_default=True),
        cache_option,
        click.option("--description", default="", help="What the data is, for the model card."),
        click.option("--terms", default="", help="The data's terms of use, for the model card."),
        click.option("--overwrite", is_flag=True, help="Replace a finished run in --out."),
    ]
    for option in reversed(options):
        command = option(command)
    return cohort_options(command)


@contextmanager
def training(
    names: list[str], marker: str, data: Path, labelling: Labelling, out: Path, overwrite: bool, **settings: Any
) -> Iterator[tuple["Study", list["AnyMethod"], Path]]:
    """The study, the methods, and a folder that becomes `out` when the block succeeds."""
    from core.methods.registry import find_method
    from core.training.output import publish, work_folder
    from core.training.study import Settings, open_study

    methods = [find_method(name.strip()) for name in dict.fromkeys(names)]
    with work_folder(out, marker, overwrite=overwrite) as work, open_cohort(data, labelling) as cohort:
        if not cohort.people_unknown and not cohort.order_unknown:
            note("\n".join(findings(cohort)))
        yield open_study(cohort, methods, Settings(**settings), work), methods, work / "result"
        publish(work / "result", out, marker, overwrite=overwrite)
    note(f"Wrote {out}")


@main.command()
@click.option("--method", required=True, metavar="NAME", help="The method to train, such as regional or sccan.")
@training_options
def train(method: str, **options: Any) -> None:
    """Cross-validate a method on DATA, then train it on everyone and write a bundle."""
    require("Training", "train", *TRAINING_MODULES)
    from core.bundle.folder import CARD_FILE
    from core.training.run import train_bundle
    from export.from_torch import write_onnx

    with training([method], CARD_FILE, **options) as (study, methods, folder):
        result = train_bundle(study, methods[0], folder, write_onnx)
    print_metrics(result.metrics)


@main.command()
@click.option("--methods", "names", required=True, metavar="A,B,...")
@training_options
def compare(names: str, **options: Any) -> None:
    """Train several methods on the same folds of DATA, and test them against each other and dull baselines."""
    require("Training", "train", *TRAINING_MODULES)
    from core.training.comparison import COMPARISON_FILE, compare_methods
    from export.from_torch import write_onnx

    with training(names.split(","), COMPARISON_FILE, **options) as (study, methods, folder):
        comparison = compare_methods(study, methods, folder, write_onnx)
    print_comparison(comparison)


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
