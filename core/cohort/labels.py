"""The names of stages, and their order of severity."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

CDR_STAGES = {0: "NonDemented", 0.5: "VeryMildDemented", 1: "MildDemented", 2: "ModerateDemented", 3: "SevereDemented"}
ADNI_CODES: dict[float, str] = {1: "CN", 2: "MCI", 3: "AD"}

# Each stage with its other spellings, from least to most severe. Whole names are matched: "Mild" is in "VeryMild".
_SCALES = (
    {
        "NonDemented": "nondementia nodementia noimpairment non none cdr0",
        "VeryMildDemented": "verymild verymilddementia verymildimpairment cdr05",
        "MildDemented": "mild milddementia mildimpairment cdr1",
        "ModerateDemented": "moderate moderatedementia moderateimpairment cdr2",
        "SevereDemented": "severe severedementia severeimpairment cdr3",
    },
    {
        "CN": "nc nl cu cognitivelynormal",
        "SMC": "scd",
        "EMCI": "earlymci",
        "MCI": "mildcognitiveimpairment",
        "LMCI": "latemci",
        "AD": "dementia alzheimer alzheimers alzheimersdisease",
    },
)
_STAGES = {key: stage for scale in _SCALES for stage, keys in scale.items() for key in (stage.lower(), *keys.split())}
_UNIMPAIRED = {
    "nondemented",
    "cn",
    "control",
    "controls",
    "healthy",
    "hc",
    "normal",
    "no",
    "false",
    "negative",
    "unimpaired",
}
_IMPAIRED = {"demented", "patient", "patients", "case", "impaired", "yes", "true", "positive"}


def squashed(text: str) -> str:
    """Lower-case letters and digits alone."""
    return re.sub(r"[\W_]", "", text.casefold())


def as_number(text: str) -> float | None:
    text = unicodedata.normalize("NFKC", text).replace(",", ".")
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d\d?)?", text) else None


def is_known_label(text: str) -> bool:
    return squashed(text) in _STAGES.keys() | _UNIMPAIRED | _IMPAIRED


def means_unimpaired(label: str) -> bool:
    return label == "0" or squashed(label) in _UNIMPAIRED


def label_key(text: str) -> str:
    """Equal for all spellings of one label."""
    number = as_number(text)
    return f"{number:g}" if number is not None else _STAGES.get(squashed(text), text.casefold())


@dataclass(frozen=True)
class Classes:
    """`names` run from least to most severe, unless `order_unknown` says why they may not."""

    names: tuple[str, ...]
    of_label: dict[str, str]
    order_unknown: str


def name_classes(labels: Iterable[str], stated: Sequence[str] = ()) -> Classes:
    """Give each spelling of a label its class. With a `stated` order, other labels get none."""
    keys, unknown = {label: label_key(label) for label in sorted(set(labels))}, ""
    if stated:
        known = {label_key(name): name for name in stated}
        known |= {CDR_STAGES[grade]: name for name in stated if (grade := as_number(name)) in CDR_STAGES}
    else:
        # CDR grades get one set of names, since they are often bare numbers. Other classes keep the user's spelling.
        known = {key: key if key in _SCALES[0] or as_number(key) is not None else label for label, key in keys.items()}
        if (order := _in_order(known)) is None:
            order = sorted(known, key=lambda key: not means_unimpaired(key))
            listed = ", ".join(map(repr, sorted(known.values())[:12]))
            unknown = (
                f"The order of severity of the classes {listed} is not known. "
                "To train, state it with --classes, from unimpaired to most severe; classes left out are skipped."
            )
        stated = [known[key] for key in order]
    of_label = {label: known[key] for label, key in keys.items() if key in known}
    return Classes(tuple(dict.fromkeys(name for name in stated if name in of_label.values())), of_label, unknown)


def _in_order(names: dict[str, str]) -> list[str] | None:
    if all(as_number(key) is not None for key in names):
        return sorted(names, key=float)
    controls = [key for key in names if squashed(key) in _UNIMPAIRED]
    others = [key for key in names if key not in controls]
    if len(controls) <= 1:
        if len(others) == 1 and (controls or is_known_label(others[0])):
            return controls + others
        for scale in _SCALES:
            if set(others) <= set(scale):
                return controls + [stage for stage in scale if stage in others]
    return None
