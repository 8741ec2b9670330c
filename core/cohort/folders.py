"""What plain folder names say: the class, and sometimes the person."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from core.cohort.identifiers import person_in, split_of
from core.cohort.labels import is_known_label, label_key

DEEPEST = 8
MOST_CLASSES = 12
MOST_PICTURES_EACH = 512


def class_folders(paths: list[str], stated: Sequence[str]) -> dict[str, str]:
    """The class folder of each path: at the depth with the most known names, or else the first where names vary."""
    folders = {path: [part for part in path.split("/")[:-1] if not split_of(part + "/")] for path in paths}
    names = [{parts[depth] for parts in folders.values() if len(parts) > depth} for depth in range(DEEPEST)]
    wanted = set(map(label_key, stated))
    known = {name for own in names for name in own if is_known_label(name) or label_key(name) in wanted}
    usual = max(range(DEEPEST), key=lambda depth: (len(names[depth] & known), len(names[depth]) > 1, depth))
    # A wrapper folder is often named after the disease, so a lone known name counts only if nothing else fits.
    if len(names[usual]) < 2 or not known:
        varying = next((depth for depth, own in enumerate(names) if len(own) > 1), 0)
        if 2 <= len(names[varying]) <= MOST_CLASSES and not any(map(person_in, names[varying])):
            usual = varying
        elif not known:
            return {}
    found = {}
    for path, parts in folders.items():
        own = [part for part in parts[usual:] if part in known] + parts[usual : usual + 1]
        if own := own or [part for part in parts if part in known and {part} not in names]:
            found[path] = own[0]
    return found


def people_by_folder(labels: dict[Path, str], *, pictures: bool) -> dict[Path, str]:
    """The person of each relative path, where its class folder holds one folder for each person."""
    inside: dict[str, dict[Path, str]] = defaultdict(dict)
    for path, label in labels.items():
        keys = [label_key(part) for part in path.parts[:-2]]
        if label_key(label) in keys:
            name = path.parts[len(keys) - keys[::-1].index(label_key(label))]
            if not split_of(name + "/") and label_key(name) != label_key(label):
                inside[label][path] = name
    classes_of = Counter(name for own in inside.values() for name in set(own.values()))
    people: dict[Path, str] = {}
    for label, own in inside.items():
        sizes = Counter(own.values())
        # A lone folder, or a huge one, is more likely "images" than a person.
        if (len(sizes) > 1 or len(own) <= 2) and not (pictures and max(sizes.values()) > MOST_PICTURES_EACH):
            # Where each class numbers its people from 1, equal names are different people.
            people |= {path: name if classes_of[name] == 1 else f"{label}/{name}" for path, name in own.items()}
    return people
