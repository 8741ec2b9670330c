"""python -m deploy: stage scans, and list the shipped models."""

import json
import os
import sys
from pathlib import Path

import click

from core.bundle.shipped import DEFAULT_MODEL, open_model, shipped_names
from core.commands import HELP, model_option, run
from core.progress import note
from core.spreadsheet import write_csv
from deploy.outputs import csv_header, csv_row, describe, save_aligned
from deploy.prediction import RESEARCH_ONLY
from deploy.predictor import BACKENDS, Predictor


@click.group(context_settings=HELP)
def main() -> None:
    """Stage brain MRI. For research only, not for diagnosis."""


@main.command()
@click.argument("scans", nargs=-1, required=True, metavar="SCAN...")
@model_option
@click.option("--backend", type=click.Choice(BACKENDS), default="auto", show_default=True)
@click.option("--precision", type=click.Choice(["fp32"]), default="fp32", expose_value=False)
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object for each scan.")
@click.option(
    "--csv", "table", type=click.Path(dir_okay=False, path_type=Path), help="Write the answers as a table too."
)
@click.option(
    "--save-aligned",
    "aligned",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write each scan on the model's grid.",
)
def predict(
    scans: tuple[str, ...], model: str | None, backend: str, as_json: bool, table: Path | None, aligned: Path | None
) -> None:
    """Stage each SCAN: a NIfTI, MGZ, Analyze, DICOM or picture file, or a folder or zip of them.

    Exits 0 if every scan is answered, and 1 if any is refused.
    """
    if table and any(os.path.realpath(scan) == os.path.realpath(table) for scan in scans):
        raise click.UsageError("--csv would replace one of the scans.")
    predictor = Predictor(model, backend)
    card, rows, refused = predictor.bundle.card, [], False
    try:
        for prediction in predictor.predict_many(scans):
            print(json.dumps(prediction.to_json()) if as_json else describe(prediction), flush=True)
            refused |= prediction.status == "refused"
            rows.append(csv_row(prediction, card.classes))
            if aligned and prediction.prepared:
                save_aligned(prediction.prepared, prediction.input, card.input, aligned)
    finally:
        if table and rows:  # An interrupted batch keeps its answers so far.
            write_csv(table, csv_header(card.classes), rows)
    if not as_json:
        note(f"Model {predictor.bundle.name}, on {predictor.backend.name}. {RESEARCH_ONLY}")
    sys.exit(int(refused))


@main.command()
@click.option("--json", "as_json", is_flag=True, help="Print a JSON list.")
def models(as_json: bool) -> None:
    """List the shipped models, with how well each does on new people."""
    entries = [
        {
            "name": bundle.name,
            "default": bundle.name == DEFAULT_MODEL,
            "classes": bundle.card.classes,
            "person_auc": bundle.metrics["person_auc"],
            "person_auc_interval": bundle.metrics["intervals"]["person_auc"],
            "plane": bundle.card.input.plane,
            "data": bundle.card.data,
        }
        for bundle in map(open_model, shipped_names())
    ]
    if as_json:
        print(json.dumps(entries))
        return
    for entry in entries:
        low, high = entry["person_auc_interval"]
        print(f"{entry['name']}{' (default)' * entry['default']}: {', '.join(entry['classes'])}")
        print(f"  AUC {entry['person_auc']:.2f} ({low:.2f}-{high:.2f}) for any impairment in new people")


if __name__ == "__main__":
    run(main, "python -m deploy")
