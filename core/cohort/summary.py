"""What `inspect` reports about a cohort."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import stats

from core.cohort.identifiers import split_of
from core.cohort.records import Cohort

FEWEST_ESTIMABLE = 5
FILE_COLUMNS = ("path", "person", "label", "status", "reason")


@dataclass(frozen=True)
class ClassSummary:
    """`ages` has one entry for each person whose age is known."""

    name: str
    people: int
    scans: int
    files: int
    ages: list[float]
    women: int
    men: int


def class_summaries(cohort: Cohort) -> list[ClassSummary]:
    summaries = []
    for name in cohort.classes:
        visits = [visit for visit in cohort.visits if visit.label == name]
        people = {visit.person: visit for visit in reversed(visits)}.values()
        sexes = Counter(visit.sex for visit in people)
        ages = [visit.age for visit in people if visit.age is not None]
        files = sum(len(visit.source.files) for visit in visits)
        summaries.append(ClassSummary(name, len(people), len(visits), files, ages, sexes["F"], sexes["M"]))
    return summaries


def file_rows(cohort: Cohort) -> Iterator[tuple[str, str, str, str, str]]:
    """One row for each file. A person's pictures come in slice order."""
    for visit in cohort.visits:
        person = "" if cohort.people_unknown else visit.person
        yield from ((cohort.relative(path), person, visit.label, "used", "") for path in visit.source.files)
    yield from ((cohort.relative(skip.path), skip.person, "", "skipped", skip.reason) for skip in cohort.skipped)


def findings(cohort: Cohort) -> list[str]:
    """Sentences on leakage, duplicates, age and small classes."""
    summaries = class_summaries(cohort)
    found = [
        *cohort.notes,
        cohort.order_unknown,
        cohort.people_unknown or _leakage(cohort),
        _duplicates(cohort),
        _age(summaries),
    ]
    if not cohort.people_unknown:
        if changing := sum(len({visit.label for visit in visits}) > 1 for visits in cohort.people().values()):
            found.append(f"{changing} people have more than one label. Each scan keeps its own; all stay in one fold.")
        found += [
            f"{own.name} has too few people ({own.people}), so results for it are not estimable."
            for own in summaries
            if own.people < FEWEST_ESTIMABLE
        ]
    reasons = Counter(skip.reason for skip in cohort.skipped)
    found += [f"Skipped {count:,} file{'s' * (count > 1)}: {reason}" for reason, count in reasons.most_common()]
    return list(filter(None, found))


def _leakage(cohort: Cohort) -> str:
    splits = [
        {split for visit in visits for path in visit.source.files if (split := split_of(cohort.relative(path)))}
        for visits in cohort.people().values()
    ]
    names = sorted(set().union(*splits), key=("train", "validation", "test").index)
    if len(names) < 2:
        return ""
    where = f"both {names[0]}/ and {names[1]}/" if len(names) == 2 else "more than one of train/, validation/ and test/"
    if leaking := sum(len(own) > 1 for own in splits):
        return (
            f"Leakage: {leaking} of {len(splits)} people are in {where}. A score on that split measures recognition of "
            "the person. BrainStage ignores it, and splits by person."
        )
    if copies := sum(len({split_of(cohort.relative(path)) for path in group}) > 1 for group in cohort.duplicates):
        return f"Leakage: {copies} scans are in {where}, under different IDs."
    return f"No leakage found: no ID and no identical scan is in {where}."


def _duplicates(cohort: Cohort) -> str:
    if not cohort.duplicates:
        return "No duplicate scans."
    examples = "; ".join(" = ".join(map(cohort.relative, group[:3])) for group in cohort.duplicates[:5])
    return (
        f"Duplicates: {sum(len(group) - 1 for group in cohort.duplicates):,} files repeat another, such as {examples}."
    )


def _age(summaries: list[ClassSummary]) -> str:
    controls, patients = (
        [age for own in summaries[:1] for age in own.ages],
        [age for own in summaries[1:] for age in own.ages],
    )
    if min(len(controls), len(patients)) < 3 or np.ptp(controls + patients) == 0:
        return ""
    test = stats.mannwhitneyu(patients, controls)
    auc = max(share := test.statistic / len(controls) / len(patients), 1 - share)
    if (auc >= 0.6 and test.pvalue < 0.05) or auc >= 0.9:
        return (
            f"Age alone separates {summaries[0].name} from the other classes (AUC {auc:.2f}), so a model can score "
            "well by telling age. Compare with that figure, or drop the youngest controls."
        )
    return f"Age alone tells little about the class (AUC {auc:.2f})."
