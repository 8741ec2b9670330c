"""Build downloads from phantoms, and read back what `inspect` makes of them."""

from core.cohort.labelling import Labelling
from core.cohort.reading import open_cohort
from core.cohort.summary import FILE_COLUMNS, file_rows, findings
from tests.phantoms import phantom, save_volume


def write_text(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def write_scans(root, *names):
    """Tiny volumes, for tests of layouts that never look at anatomy."""
    for name in names:
        save_volume(phantom(0).shrunk(20), root / name)


def write_bids(root, people=12):
    """Every second person has atrophy, and the first two come back for a second visit."""
    rows = ["participant_id\tage\tsex\tdiagnosis"]
    for person in range(people):
        rows.append(f"sub-{person:02d}\t{70 + person}\t{'FM'[person // 2 % 2]}\t{('CN', 'AD')[person % 2]}")
        for session in range(1 + (person < 2)):
            name = f"sub-{person:02d}/ses-{session}/anat/sub-{person:02d}_ses-{session}_T1w.nii.gz"
            save_volume(phantom(person, atrophy=person % 2 * 0.9 + session * 0.05), root / name)
    write_text(root / "participants.tsv", "\n".join(rows))
    return root


def inspected(data, table=None, **labelling):
    """The row of each file by path, the classes, and the findings as one text."""
    with open_cohort(data, Labelling(table, **labelling), read_volumes=True) as cohort:
        rows = {row[0]: dict(zip(FILE_COLUMNS, row, strict=True)) for row in file_rows(cohort)}
        assert all(bool(row["reason"]) == (row["status"] == "skipped") for row in rows.values())
        return rows, cohort.classes, "\n".join(findings(cohort))


def used(rows):
    """The (person, label) of each file that is used, in path order."""
    return [(row["person"], row["label"]) for _, row in sorted(rows.items()) if row["status"] == "used"]
