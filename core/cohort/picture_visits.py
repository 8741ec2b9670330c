"""Sort a cohort's pictures into visits: by ID where names or tables give one, otherwise by their pixels."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np

from core.cohort.copies import ADVICE, why_people_are_unknown
from core.cohort.identifiers import split_of
from core.cohort.labelling import Facts
from core.cohort.people import recover_people
from core.cohort.pictures import survey_pictures
from core.cohort.records import Cohort, Skipped, Visit, repeats
from core.imaging.sources import picture_source


def picture_visits(root: Path, paths: list[Path], facts: dict[Path, Facts]) -> Cohort:
    pictures = survey_pictures(paths)
    stacks: dict[tuple[str, str, str], list[Path]] = defaultdict(list)
    nameless = []
    for index, path in enumerate(pictures.paths):
        if person := facts[path].person:
            # One scan's pictures share a folder, and their names differ only in the last number.
            parts = [part for part in path.relative_to(root).parts if not split_of(part + "/")]
            stacks[person, facts[path].label, re.sub(r"\d+([^\d/]*)$", r"\1", "/".join(parts))].append(path)
        else:
            nameless.append(index)

    notes, unknown = [], ""
    if nameless:
        rows = slice(None) if len(nameless) == len(pictures.paths) else nameless
        prints, thumbnails = pictures.prints[rows], pictures.thumbnails[rows]
        own = [pictures.paths[index] for index in nameless]
        labels = np.unique([facts[path].label for path in own], return_inverse=True)[1]
        chains = sorted(recover_people(prints, thumbnails, labels), key=min)
        groups = np.zeros(len(own), int)
        for group, chain in enumerate(chains):
            groups[chain] = group
            for index in chain:
                stacks[f"person-{group + 1:04d}", facts[own[index]].label, ""].append(own[index])
        unknown = why_people_are_unknown(groups, prints, thumbnails, labels)
        if not unknown and all("augment" in path.relative_to(root).parent.as_posix().lower() for path in own):
            unknown = (
                f"The people cannot be recovered: the folder's name says that these are augmented copies. {ADVICE}"
            )
        if not unknown:
            notes.append(f"{len(own):,} pictures have no ID. Their pixels sort them into {len(chains):,} people.")
            lengths = np.array(list(map(len, chains)))
            if short := (lengths < np.percentile(lengths, 75) / 2).sum():
                notes.append(f"{short} of those have few slices, and may be pieces of people whose slices are missing.")

    visits = []
    for (person, label, _), files in stacks.items():
        fact = facts[files[0]]
        visits.append(Visit(picture_source(str(files[0]), files), person, label, fact.age, fact.sex, pictures=True))
    skipped = tuple(Skipped(path, reason, facts[path].person or "") for path, reason in pictures.problems.items())
    return Cohort(root, (), tuple(visits), skipped, tuple(notes), repeats(pictures.paths, pictures.digests), unknown)
