"""Arrays to Plotly figures. Nothing here knows about Streamlit."""

from html import escape
from typing import Any

import numpy as np
import plotly.express as px
import plotly.graph_objects as go

from core.imaging.grid import InputSpec

BLUE, GREY = "#0072B2", "#8A8F98"
_SIDES = ("LR", "PA", "IS")


def upright(image: np.ndarray, spec: InputSpec) -> tuple[np.ndarray, str]:
    """A slice indexed (row, column) as radiologists view it, and the letters for its left and right edges."""
    across, down = (int(np.abs(spec.affine[:3, axis]).argmax()) for axis in (0, 1))
    image = image[:: -int(np.sign(spec.affine[down, 1])), :: -int(np.sign(spec.affine[across, 0]))]
    if across > down:
        image, across = image.T, down
    return image, _SIDES[across][::-1]


def slice_figure(image: np.ndarray, spec: InputSpec, *, sides_known: bool) -> go.Figure:
    image, sides = upright(image, spec)
    figure = px.imshow(image, binary_string=True, zmin=0, zmax=230)
    if sides_known:
        for letter, x in zip(sides, (0.05, 0.95), strict=True):
            figure.add_annotation(
                text=letter,
                x=x * image.shape[1],
                y=image.shape[0] / 2,
                showarrow=False,
                font={"color": "white", "size": 16},
            )
    return _styled(
        figure.update_traces(hoverinfo="skip", hovertemplate=None)
        .update_xaxes(visible=False)
        .update_yaxes(visible=False),
        430,
    )


def montage_figure(slices: np.ndarray, spec: InputSpec, count: int = 8) -> go.Figure:
    chosen = slices[np.linspace(0, len(slices) - 1, min(count, len(slices))).round().astype(int)]
    figure = px.imshow(np.hstack([upright(image, spec)[0] for image in chosen]), binary_string=True, zmin=0, zmax=230)
    return _styled(
        figure.update_traces(hoverinfo="skip", hovertemplate=None)
        .update_xaxes(visible=False)
        .update_yaxes(visible=False),
        170,
    )


def probability_figure(probabilities: dict[str, float]) -> go.Figure:
    values = list(probabilities.values())
    bars = go.Bar(
        x=values,
        y=list(map(escape, probabilities)),
        orientation="h",
        marker_color=[BLUE if value == max(values) else GREY for value in values],
        texttemplate="%{x:.0%}",
        textposition="outside",
        cliponaxis=False,
        hoverinfo="skip",
    )
    figure = go.Figure(bars).update_yaxes(autorange="reversed", type="category")
    return _styled(figure.update_xaxes(range=[0, 1.08], tickformat=".0%", title="Probability"), 70 + 42 * len(values))


def confusion_figure(confusion: list[list[int]], classes: tuple[str, ...]) -> go.Figure:
    names = list(map(escape, classes))
    figure = px.imshow(
        confusion,
        x=names,
        y=names,
        text_auto=True,
        aspect="auto",
        color_continuous_scale="Blues",
        labels={"x": "Model's answer", "y": "Clinical rating", "color": "People"},
    )
    return _styled(figure.update_coloraxes(showscale=False), 380)


def roc_figure(curves: dict[str, Any]) -> go.Figure:
    figure = go.Figure(
        [
            go.Scatter(x=[0, 1], y=[0, 1], mode="lines", line={"color": GREY, "dash": "dot"}, name="Chance"),
            go.Scatter(
                x=curves["false_positive_rate"],
                y=curves["true_positive_rate"],
                mode="lines",
                line_color=BLUE,
                name="Model",
            ),
        ]
    )
    figure.update_xaxes(title="Unimpaired people flagged", tickformat=".0%").update_yaxes(
        title="Impaired people found", tickformat=".0%"
    )
    return _styled(figure, 380)


def _styled(figure: go.Figure, height: int) -> go.Figure:
    return figure.update_layout(height=height, margin={"l": 0, "r": 0, "t": 8, "b": 0})
