"""How the chosen model did on people that it had not seen."""

import streamlit as st

from dashboard.answers import predictor_for
from dashboard.figures import confusion_figure, roc_figure
from dashboard.headline import show_headline

bundle = predictor_for(st.session_state.model).bundle
metrics = bundle.metrics

st.title("How well it works on new people")
st.write(f"Each of {metrics['people']} people was staged by a copy of the model that had never seen them.")
show_headline(metrics)

stages, curve = st.columns(2, gap="large")
stages.subheader("Answers against ratings")
stages.plotly_chart(confusion_figure(metrics["confusion"], bundle.card.classes), key="confusion")
curve.subheader("Finding any impairment")
curve.plotly_chart(roc_figure(metrics["impairment_curves"]), key="roc")

st.subheader("By stage")
columns = {"precision": "Precision", "recall": "Recall", "specificity": "Specificity", "auc": "AUC"}
rows = [
    {"Stage": name, "People": own["people"]}
    | {title: "not estimable" if own.get(key) is None else f"{own[key]:.2f}" for key, title in columns.items()}
    for name, own in metrics["classes"].items()
]
st.dataframe(rows, hide_index=True)

st.subheader("Training data")
st.text(f"{bundle.card.data['description']}\n\n{bundle.card.data['terms']}")
