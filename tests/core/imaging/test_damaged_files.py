"""Any damage to any format ends in an image or a refusal. `python -m tests.tools.fuzz_readers` runs many more cases."""

from tests.commands import run


def test_mutated_files_are_read_or_refused():
    result = run("tests.tools.fuzz_readers", "--cases", 1500)
    assert result.returncode == 0, result.stdout
    assert "1500 cases" in result.stdout
