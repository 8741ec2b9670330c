"""Hugging Face image sets: Parquet files with an `image` and a `label` column."""

import json
from pathlib import Path

from core.cohort.identifiers import split_of
from core.errors import InputError, require

# The numbering of the Kaggle set on Hugging Face, for copies that have lost their class names.
KAGGLE_NAMES = ["Mild_Demented", "Moderate_Demented", "Non_Demented", "Very_Mild_Demented"]


def unpack_parquet(path: Path, folder: Path) -> tuple[dict[Path, str], str]:
    """Write each row's picture under `folder`. Returns the label of each, and a note on how labels were named."""
    require("Reading Parquet", "train", "pyarrow")
    import pyarrow as pa
    from pyarrow import parquet

    try:
        table = parquet.ParquetFile(path)
        if not {"image", "label"} <= set(table.schema_arrow.names):
            raise InputError("it has no image and label columns.")
        described = json.loads((table.schema_arrow.metadata or {}).get(b"huggingface", "{}"))
        names = described.get("info", {}).get("features", {}).get("label", {}).get("names")
        note = ""
        if not names and set(table.read(["label"])["label"].to_pylist()) <= {0, 1, 2, 3, None}:
            names, note = (
                KAGGLE_NAMES,
                f"The Parquet labels have no names, and were read as 0-3 = {', '.join(KAGGLE_NAMES)}.",
            )
        folder = folder / (split_of(path.stem.split("-")[0] + "/") or "")
        folder.mkdir(parents=True, exist_ok=True)
        labels: dict[Path, str] = {}
        for batch in table.iter_batches(256, columns=["image", "label"]):
            for row in batch.to_pylist():
                image, label = row["image"], row["label"]
                target = folder / f"row-{len(labels)}"
                target.write_bytes((image["bytes"] if isinstance(image, dict) else image) or b"")
                named = names and isinstance(label, int)
                labels[target] = "" if label is None or label == -1 else names[label] if named else str(label)
    except (pa.ArrowException, ValueError, TypeError, KeyError, IndexError, OSError) as error:
        raise InputError("it is not a readable Parquet file of pictures.") from error
    return labels, note
