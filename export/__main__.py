"""python -m export: write a model as an ONNX file or a TensorRT engine."""

import shutil
from pathlib import Path

import click
import numpy as np

from core.bundle.folder import NETWORK_FILE, probe
from core.bundle.shipped import open_model
from core.commands import HELP, model_option, run
from core.files import replacing, write_json
from export.parity import check_parity
from export.tensorrt_engine import build_engine
from export.tensorrt_library import find_library


@click.command(context_settings=HELP)
@click.option("--target", type=click.Choice(["onnx", "tensorrt"]), required=True)
@model_option
@click.option("--precision", type=click.Choice(["fp32"]), default="fp32", show_default=True)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="exported", show_default=True)
def main(target: str, model: str | None, precision: str, out: Path) -> None:
    """Write a model's network to --out, after checking it against PyTorch's outputs."""
    bundle = open_model(model)
    batch = probe(bundle.reference)
    difference = check_parity(bundle.network_path, batch, np.array(bundle.card.probe_logits))
    network = out / f"{bundle.name}-{precision}.onnx"
    with replacing(network) as temporary:
        shutil.copyfile(bundle.network_path, temporary)
    print(
        f"Wrote {network}. On {len(batch)} test images, its logits are within {difference:.1e} of PyTorch's.",
        flush=True,
    )
    if target == "onnx":
        return

    library = find_library()
    engine = network.with_suffix(".engine")
    with replacing(engine) as temporary:
        temporary.write_bytes(build_engine(library, network, bundle.card.input))
    built = {
        "library": str(library),
        "precision": precision,
        "onnx_sha256": bundle.card.files[NETWORK_FILE],
        "runs_on": library.runs_on,
    }
    write_json(network.with_suffix(".engine.json"), built)
    print(f"Wrote {engine}, built with {library}. It has not been run.\nIt is for {library.runs_on}.")


if __name__ == "__main__":
    run(main, "python -m export")
