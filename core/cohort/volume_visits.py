"""The visits of a cohort's 3D and DICOM scans."""

import hashlib
from pathlib import Path

from core.cohort.identifiers import without_extension
from core.cohort.labelling import Facts
from core.cohort.records import Cohort, Skipped, Visit, repeats
from core.errors import InputError
from core.imaging.sources import Source
from core.jobs import run_jobs


def volume_visits(root: Path, sources: list[Source], facts: dict[Path, Facts], *, read: bool) -> Cohort:
    digests = (
        list(run_jobs(_digest, sources, "Reading scans")) if read else [source.name.encode() for source in sources]
    )
    visits, skipped, kept = [], [], []
    for source, digest in zip(sources, digests, strict=True):
        fact = facts[source.files[0]]
        person = fact.person or without_extension(source.files[0].relative_to(root).as_posix())
        if isinstance(digest, InputError):
            skipped += [Skipped(path, str(digest), person) for path in source.files]
        else:
            visits.append(Visit(source, person, fact.label, fact.age, fact.sex))
            kept.append(digest)
    return Cohort(
        root, (), tuple(visits), tuple(skipped), (), repeats([visit.source.files[0] for visit in visits], kept)
    )


def _digest(source: Source) -> bytes | InputError:
    try:
        scan = source.readers[0]()
    except InputError as error:
        return error
    images = [scan.volume] if scan.volume else scan.slices
    if all(image.data.min() == image.data.max() for image in images):
        return InputError("it is blank: its voxels all have the same value.")
    return hashlib.sha256(b"".join(image.data[::2, ::2].astype("f4").tobytes() for image in images)).digest()
