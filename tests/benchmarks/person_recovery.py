"""How many people are found among the 200 Kaggle people as slices go missing."""

import numpy as np

from core.cohort.copies import why_people_are_unknown
from core.cohort.people import recover_people
from core.cohort.pictures import survey_pictures
from tests.real_data import kaggle_people


def main():
    paths = [path for own in kaggle_people().values() for path in own]
    pictures, people = survey_pictures(paths), np.arange(len(paths)) // 32
    labels = np.unique([path.parent.name for path in paths], return_inverse=True)[1]
    random = np.random.default_rng(7)
    cases = {f"{share:.0%} missing at random": random.random(len(paths)) >= share for share in (0, 0.1, 0.2, 0.3, 0.5)}
    cases |= {f"one slice in {step}": np.arange(len(paths)) % step == 0 for step in (2, 3, 4, 8, 32)}
    for name, kept in cases.items():
        own = pictures.prints[kept], pictures.thumbnails[kept], labels[kept]
        chains, groups = recover_people(*own), np.zeros(kept.sum(), int)
        for group, chain in enumerate(chains):
            groups[chain] = group
        mixed = sum(len(set(people[kept][chain])) > 1 for chain in chains)
        print(
            f"{name:24}{len(chains):5} groups,{mixed:3} mixed",
            "(reported as not recovered)" * bool(why_people_are_unknown(groups, *own)),
        )


if __name__ == "__main__":
    main()
