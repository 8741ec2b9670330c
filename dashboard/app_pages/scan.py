"""One scan: what the model saw, and what it makes of it."""

import streamlit as st

from core.errors import InputError
from dashboard.answers import predictor_for, sample_answer, upload_answers
from dashboard.figures import montage_figure, probability_figure, slice_figure
from dashboard.headline import show_headline

CHART = {"displayModeBar": False}
state = st.session_state
bundle = predictor_for(state.model).bundle
spec, limits = bundle.card.input, bundle.card.quality_limits


def keep_uploads() -> None:
    # The uploader forgets its files on a change of page, so they are kept beside it.
    state.uploads = state.uploader
    state.pop("answers", None)


def back_to_sample() -> None:
    state.uploads = []
    state.pop("answers", None)


st.title("Stage a brain scan")
st.file_uploader(
    "A T1-weighted MRI: NIfTI, MGZ, Analyze (.hdr with .img), DICOM files, a zip, or pictures of slices",
    accept_multiple_files=True,
    key="uploader",
    on_change=keep_uploads,
)
if state.get("uploads") and not state.uploader:
    st.button("Back to the sample scan", on_click=back_to_sample)

if not state.get("uploads"):
    answers = [sample_answer(state.model)]
else:
    # Moving a slider reruns this script, but not the model.
    if state.model not in state.setdefault("answers", {}):
        try:
            with st.spinner("Aligning and staging"):
                state.answers[state.model] = upload_answers(state.model, state.uploads)
        except InputError as error:
            state.answers[state.model] = str(error)
    if isinstance(answers := state.answers[state.model], str):
        st.error(answers)
        st.stop()

chosen = (
    st.selectbox("Scan", range(len(answers)), format_func=lambda index: answers[index].input) if len(answers) > 1 else 0
)
answer = answers[chosen]
st.text(answer.input)
if not (answer.prepared and answer.probabilities and answer.quality and answer.atrophy):
    st.error(f"**No stage is given for this scan.** {answer.reason}")
    st.stop()
for warning in answer.warnings:
    st.info(warning)

slices = answer.prepared.slices
picture, result = st.columns([2, 3], gap="large")
with picture:
    frame = st.container()
    index = st.slider("Slice", 1, len(slices), (len(slices) + 1) // 2) - 1 if len(slices) > 1 else 0
    frame.plotly_chart(
        slice_figure(slices[index], spec, sides_known=answer.prepared.from_volume), config=CHART, key="slice"
    )
with result:
    stage, impairment = st.columns([3, 2])
    stage.metric("Most probable stage", "Inconclusive" if answer.inconclusive else answer.stage)
    impairment.metric("Probability of any impairment", f"{answer.impairment:.0%}")
    st.plotly_chart(probability_figure(answer.probabilities), config=CHART, key="probabilities")
    st.write(
        f"Fluid (the dark areas) fills **{answer.atrophy.fluid:.0%}** of the brain's outline here, against "
        f"{answer.atrophy.controls_mean:.0%} ± {answer.atrophy.controls_sd:.0%} in the model's unimpaired people."
    )
    st.caption(
        "Passed the quality checks. "
        f"Alignment {answer.quality.alignment:.2f} (at least {limits.least_alignment:.2f} needed); "
        f"distance from the training scans {answer.quality.distance:.2f} (at most {limits.most_distance:.2f}). "
        f"Answered in {answer.timing_ms['total'] / 1000:.2f} s."
    )
if len(slices) > 1:
    st.plotly_chart(montage_figure(slices, spec), config=CHART, key="montage")

st.subheader(f"How well this model does on new people{' from one slice' * (len(slices) == 1)}")
show_headline(bundle.metrics.get("single_slice", bundle.metrics) if len(slices) == 1 else bundle.metrics)
