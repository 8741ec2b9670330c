"""A model's main figures, shown the same way on every page."""

from typing import Any

import streamlit as st

_FIGURES = {
    "person_auc": (
        "AUC for any impairment",
        "{:.2f}",
        "The chance that an impaired person scores above an unimpaired one. 0.5 is guessing.",
    ),
    "impairment_accuracy": (
        "Right about impairment",
        "{:.0%}",
        "Any impairment against none, at a probability of 50%.",
    ),
    "accuracy": ("Right about the stage", "{:.0%}", "The most probable stage against the clinical rating."),
}


def show_headline(figures: dict[str, Any]) -> None:
    for column, (name, (title, form, meaning)) in zip(st.columns(len(_FIGURES)), _FIGURES.items(), strict=True):
        column.metric(title, form.format(figures[name]), help=meaning)
        column.caption("95% interval: " + " to ".join(map(form.format, figures["intervals"][name])))
