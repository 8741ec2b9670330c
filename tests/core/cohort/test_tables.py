import csv
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.cohort.table_join import join_table
from core.cohort.tables import Table, read_table
from core.errors import InputError
from tests.cohorts import inspected, used, write_scans, write_text

CLEAN = "ID,Age,CDR\nI123,70.5,0\nI1234,81,0.5\nZoë,75,1\nI5,30,\nI6,60,0\n"
EXPECTED = [("I123", "NonDemented"), ("I1234", "VeryMildDemented"), ("Zoë", "MildDemented")]


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    write_scans(folder, "I123.nii", "I1234_t1.nii.gz", "Zoë/scan.nii", "I5.nii", "I12.nii")
    return folder


SAVED_AS = {
    "clean": CLEAN.encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "tabs in utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "title row": f"Ratings, by age, 2026\n\n{CLEAN}".encode(),
    "blank rows": CLEAN.replace("\n", "\n,,\n\n").encode(),
    "other case": CLEAN.replace("ID,Age,CDR", "id, AGE ,cdr").encode(),
    "floats and n/a": CLEAN.replace(",0\n", ",0.0\n").replace("30,", "30,N/A").encode(),
    "index column": "".join(f"{number or ''},{line}\n" for number, line in enumerate(CLEAN.splitlines())).encode(),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_table_as_people_save_it_gives_the_same_cohort(name, scans, tmp_path):
    (tmp_path / "labels.csv").write_bytes(SAVED_AS[name])
    rows, _, text = inspected(scans, tmp_path / "labels.csv")
    assert used(rows) == EXPECTED
    assert "blank" in rows["I5.nii"]["reason"]
    assert "no row" in rows["I12.nii"]["reason"]
    assert "have no file: I6" in text


def test_workbook_with_a_cover_sheet_and_numbers(scans, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes on this export"])
    sheet = book.create_sheet()
    for row in (
        ["Ratings"],
        [],
        ["ID", "Age", "CDR"],
        ["I123", 70.5, 0],
        ["I1234", 81, 0.5],
        ["Zoë", 75, 1],
        ["I5", 30, None],
    ):
        sheet.append(row)
    book.save(tmp_path / "labels.xlsx")
    assert used(inspected(scans, tmp_path / "labels.xlsx")[0]) == EXPECTED


def test_file_and_person_columns(scans, tmp_path):
    table = write_text(tmp_path / "t.csv", "file,person,label\n.\\Zoë\\scan.nii,b,AD\nI123.nii,a,CN\nI12.nii,a,MCI\n")
    assert used(inspected(scans, table)[0]) == [("a", "MCI"), ("a", "CN"), ("b", "AD")]


@pytest.mark.parametrize(
    "layout", ["{:03}.nii", "patient{:03}_1.nii", "{}/1.nii", "site1/patient_{}/T1.nii", "2/{}_T1.nii"]
)
def test_numeric_ids_are_told_from_other_numbers_in_the_path(layout, tmp_path):
    write_scans(tmp_path / "Alzheimer", *map(layout.format, (1, 2, 3, 7)))
    write_text(tmp_path / "t.csv", "id,label\n1,CN\n2,AD\n3,MCI\n")
    assert used(inspected(tmp_path)[0]) == [("1", "CN"), ("2", "AD"), ("3", "MCI")]


def test_rows_that_disagree_or_hold_no_grade_are_skipped(scans, tmp_path):
    rows, _, _ = inspected(scans, write_text(tmp_path / "t.csv", "ID,CDR\nI123,0\nI123,1\nI12,-4\nI5,0\n"))
    assert used(rows) == [("I5", "NonDemented")]
    assert "differ" in rows["I123.nii"]["reason"]
    assert "not a valid grade" in rows["I12.nii"]["reason"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("ID,CDR\nI123,0,5\n", "row 2"),
        ("ID,CDR,cdr\nI123,0,1\n", "two columns"),
        ("ID,CDR\nnobody,0\n", "No row"),
    ],
)
def test_unusable_table_names_the_cause(text, cause, scans, tmp_path):
    with pytest.raises(InputError, match=cause):
        inspected(scans, write_text(tmp_path / "t.csv", text))


cells = st.text("abcXYZ019 ,;\"'|", min_size=2, max_size=8).map(lambda text: f"x{text}x")


@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=6), delimiter=st.sampled_from(",;\t"))
def test_any_quoted_cell_is_read_back(rows, delimiter, tmp_path_factory):
    csv.writer(stream := io.StringIO(), delimiter=delimiter).writerows([("ID", "Label"), *rows])
    path = tmp_path_factory.getbasetemp() / "quoted.csv"
    path.write_bytes(stream.getvalue().encode())
    assert [(row["id"], row["label"]) for row in read_table(path).rows] == rows


@given(st.sets(st.integers(1, 1300), min_size=2, max_size=30))
def test_no_id_matches_a_longer_or_shorter_one(numbers):
    listed = sorted(numbers)[::2]
    table = Table("t", {"imagedataid": "Image Data ID"}, [{"imagedataid": f"I{number}"} for number in listed])
    paths = {number: f"scans/x_S12_I{number}.nii" for number in numbers}
    join = join_table(table, list(paths.values()))
    for number, path in paths.items():
        assert [row["imagedataid"] for row in join.rows[path]] == [f"I{number}"] * (number in listed)
