"""Errors whose message is written for the user, in a terminal or in the dashboard."""

from importlib.util import find_spec


class BrainStageError(Exception):
    """Says which input, what is wrong and what to do."""


class InputError(BrainStageError):
    """A scan, table or cohort that cannot be used."""


class UsageError(BrainStageError):
    """An option or a combination of options that cannot be followed."""


class MissingExtraError(BrainStageError):
    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(f'{purpose} needs more packages. In the BrainStage folder, run: pip install ".[{extra}]"')


def require(purpose: str, extra: str, *modules: str) -> None:
    """Raise unless all `modules`, which the optional `extra` installs, are present."""
    if not all(map(find_spec, modules)):
        raise MissingExtraError(purpose, extra)
