"""Navigation. Run with `streamlit run dashboard/app.py`, or `brainstage` once installed."""

import sys
from pathlib import Path

import streamlit as st

# Streamlit puts only this folder on the path, and the packages are its neighbours.
if (root := str(Path(__file__).resolve().parents[1])) not in sys.path:
    sys.path.insert(0, root)

from core.bundle.shipped import shipped_names
from deploy.prediction import RESEARCH_ONLY

# A Material icon here would be fetched from Google.
st.set_page_config(page_title="BrainStage", page_icon="🧠", layout="wide")
page = st.navigation(
    [
        st.Page("app_pages/scan.py", title="Scan", icon=":material/neurology:", default=True),
        st.Page("app_pages/metrics.py", title="Metrics", icon=":material/monitoring:"),
    ]
)
st.sidebar.selectbox("Model", shipped_names(), key="model")
st.sidebar.caption(RESEARCH_ONLY)
page.run()
