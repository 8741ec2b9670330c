"""The `brainstage` command."""

import sys
from pathlib import Path

from core.errors import MissingExtraError, require


def main() -> None:
    """Start the dashboard. Any arguments go to `streamlit run`."""
    try:
        require("The dashboard", "app", "streamlit", "plotly")
    except MissingExtraError as error:
        sys.exit(str(error))
    from streamlit.web import cli

    cli.main(["run", str(Path(__file__).with_name("app.py")), *sys.argv[1:]], prog_name="brainstage")
