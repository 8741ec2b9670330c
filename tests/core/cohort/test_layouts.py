import io
import json
import shutil
from collections import Counter

import pyarrow as pa
import pytest
from PIL import Image
from pyarrow import parquet

from core.errors import InputError
from tests.cohorts import inspected, used, write_scans, write_text
from tests.commands import run
from tests.dicom_files import write_series
from tests.phantoms import phantom, sample_slice, save_picture
from tests.real_data import DATA, kaggle_people, needs_data, oasis_rows


def adni_path(person, image, day="2006-04-18", description="MPR__GradWarp__B1_Correction__N3__Scaled"):
    folder = f"ADNI/{person}/{description}/{day}_08_20_30.0/I{image}"
    return f"{folder}/ADNI_{person}_MR_{description}_Br_20070319113623975_S13408_I{image}.nii"


def test_adni_collection_joins_on_the_exact_image_id(tmp_path):
    write_scans(tmp_path, adni_path("002_S_0295", 123), adni_path("002_S_0413", 1234), adni_path("002_S_0413", 12))
    write_series(phantom(1).shrunk(10), tmp_path / "ADNI/381_S_10234/MPRAGE/2023-01-01_10_00_00.0/I777")
    write_series(phantom(1).shrunk(10), tmp_path / "ADNI/381_S_10234/Axial_T2-FLAIR/2023-01-01_10_00_00.0/I778")
    header = '"Image Data ID","Subject","Group","Sex","Age","Visit","Modality","Acq Date"\n'
    body = [
        ("I123", "002_S_0295", "CN"),
        ("I1234", "002_S_0413", "AD"),
        ("777", "381_S_10234", "LMCI"),
        ("I778", "381_S_10234", "LMCI"),
        ("I12345", "002_S_0413", "AD"),
    ]
    write_text(
        tmp_path / "collection_1_02_2027.csv",
        header + "\n".join(f'"{a}","{b}","{c}","F","75","sc","MRI","4/18/2006"' for a, b, c in body),
    )
    rows, classes, text = inspected(tmp_path)
    assert classes == ("CN", "LMCI", "AD")
    assert set(used(rows)) == {("002_S_0295", "CN"), ("002_S_0413", "AD"), ("381_S_10234", "LMCI")}
    assert "no row" in rows[adni_path("002_S_0413", 12)]["reason"]
    assert all("not a T1" in row["reason"] for path, row in rows.items() if "FLAIR" in path)
    assert "I12345" in text
    assert "site 381" in text


@pytest.mark.parametrize(("column", "values"), [("DX", ("CN", "Dementia", "")), ("DIAGNOSIS", ("1", "3", ""))])
def test_adni_study_table_labels_each_visit_by_its_date(column, values, tmp_path):
    days = ("2006-04-18", "2009-05-02", "2011-05-02", "2020-01-01")
    write_scans(tmp_path / "data", *(adni_path("002_S_0295", 100 + index, day) for index, day in enumerate(days)))
    visits = zip(("bl", "m36", "m60"), ("2006-05-01", "2009-04-20", "2011-05-02"), values, strict=True)
    table = write_text(
        tmp_path / "study.csv",
        f"PTID,VISCODE,EXAMDATE,DX_bl,{column}\n" + "\n".join(f"002_S_0295,{v},{d},CN,{x}" for v, d, x in visits),
    )
    rows, _, text = inspected(tmp_path / "data", table)
    assert used(rows) == [("002_S_0295", "CN"), ("002_S_0295", "Dementia" if column == "DX" else "AD")]
    assert "more than one label" in text


def test_oasis1_discs(tmp_path):
    for visit in ("OAS1_0001_MR1", "OAS1_0002_MR1", "OAS1_0004_MR1", "OAS1_0004_MR2"):
        folder = tmp_path / "disc1" / visit
        write_scans(folder, f"RAW/{visit}_mpr-1_anon.hdr", f"FSL_SEG/{visit}_mpr_n4_anon_111_t88_masked_gfc_fseg.hdr")
        save_picture(sample_slice(), folder / f"RAW/{visit}_mpr-1_anon_sag_66.gif")
    write_text(
        tmp_path / "oasis_cross-sectional.csv",
        "ID,M/F,Age,CDR,Delay\nOAS1_0001_MR1,F,74,0,N/A\nOAS1_0002_MR1,M,80,0.5,N/A\nOAS1_0004_MR1,M,28,,N/A\nOAS1_0004_MR2,M,28,,3",
    )
    rows, _, _ = inspected(tmp_path)
    assert used(rows) == [("OAS1_0001", "NonDemented")] * 2 + [("OAS1_0002", "VeryMildDemented")] * 2
    assert "blank" in rows["disc1/OAS1_0004_MR1/RAW/OAS1_0004_MR1_mpr-1_anon.img"]["reason"]


def test_oasis2_labels_each_visit_by_its_cdr(tmp_path):
    write_scans(
        tmp_path,
        *(f"OAS2_RAW_PART1/OAS2_0018_MR{n}/RAW/{name}.nifti.hdr" for n in (1, 3) for name in ("mpr-1", "3906-3")),
    )
    write_text(
        tmp_path / "oasis_longitudinal.csv",
        "Subject ID,MRI ID,Group,Visit,CDR\nOAS2_0018,OAS2_0018_MR1,Converted,1,0\n"
        "OAS2_0018,OAS2_0018_MR3,Converted,3,0.5",
    )
    assert used(inspected(tmp_path)[0]) == [("OAS2_0018", "NonDemented")] * 2 + [("OAS2_0018", "VeryMildDemented")] * 2


@pytest.mark.parametrize(
    "table",
    [
        "OASISID,days_to_visit,age at visit,CDRSUM,CDRTOT\nOAS30001,0,65,0,0\nOAS30001,800,67,7,1",
        "ADRC_ADRCCLINICALDATA ID,Subject,cdr\nOAS30001_ClinicalData_d0000,OAS30001,0\n"
        "OAS30001_ClinicalData_d0800,OAS30001,1",
    ],
)
def test_oasis3_takes_the_nearest_rating_within_a_year(table, tmp_path):
    for day, word in (("0129", "ses"), ("0757", "sess"), ("2430", "ses")):
        write_scans(
            tmp_path / f"OAS30001_MR_d{day}",
            *(f"anat{k}/NIFTI/sub-OAS30001_{word}-d{day}_run-01_{s}.nii.gz" for k, s in ((1, "T2w"), (2, "T1w"))),
        )
    write_text(tmp_path / "0AS_data_files/scans/OASIS3_UDSb4_cdr.csv", table)
    assert used(inspected(tmp_path)[0]) == [("OAS30001", "NonDemented"), ("OAS30001", "MildDemented")]


@pytest.mark.parametrize("root_table", [False, True])
def test_bids_sessions_label_each_visit(root_table, tmp_path):
    visits = [
        ("sub-01", "ses-M000", "CN"),
        ("sub-01", "ses-M024", "MCI"),
        ("sub-010", "ses-M000", "AD"),
        ("sub-010", "ses-M006", "n/a"),
    ]
    write_scans(
        tmp_path,
        *(f"{p}/{s}/anat/{p}_{s}_T1w.nii.gz" for p, s, _ in visits),
        "sub-01/ses-M000/anat/sub-01_ses-M000_FLAIR.nii.gz",
        "derivatives/x/sub-01/anat/sub-01_T1w.nii.gz",
    )
    write_text(tmp_path / "participants.tsv", "participant_id\tage\tdiagnosis_bl\nsub-01\t70\tCN\nsub-010\tn/a\tAD")
    if root_table:
        write_text(
            tmp_path / "sessions.tsv", "participant_id\tsession_id\tdiagnosis\n" + "\n".join(map("\t".join, visits))
        )
    for person in () if root_table else ("sub-01", "sub-010"):
        write_text(
            tmp_path / person / f"{person}_sessions.tsv",
            "session_id\tdiagnosis\n" + "\n".join(f"{s}\t{d}" for p, s, d in visits if p == person),
        )
    assert used(inspected(tmp_path)[0]) == [("sub-01", "CN"), ("sub-01", "MCI"), ("sub-010", "AD")]


def test_bids_without_a_known_label_column_says_what_to_name(tmp_path):
    write_scans(tmp_path, "sub-a/anat/sub-a_T1w.nii", "sub-b/anat/sub-b_T1w.nii")
    write_text(tmp_path / "participants.tsv", "participant_id\tBraak\nsub-a\tlate\nsub-b\tearly")
    with pytest.raises(InputError, match=r"--label-column.*Braak"):
        inspected(tmp_path)
    assert "state it with --classes" in inspected(tmp_path, column="braak")[2]
    assert (
        run(
            "core", "train", tmp_path, "--label-column", "braak", "--method", "sccan", "--out", tmp_path / "m"
        ).returncode
        == 2
    )
    assert inspected(tmp_path, column="braak", classes=["early", "late"])[1] == ("early", "late")


CDR = ("NonDemented", "VeryMildDemented", "MildDemented", "ModerateDemented")


@pytest.mark.parametrize(
    ("folders", "expected"),
    [
        (CDR, CDR),
        (("Non_Demented", "Very_Mild_Demented", "Mild_Demented", "Moderate_Demented"), CDR),
        (("No Impairment", "Very Mild Impairment", "Mild Impairment", "Moderate Impairment"), CDR),
        (("Non Demented", "Very mild Dementia", "Mild Dementia", "Moderate Dementia"), CDR),
        (("cn", "emci", "mci", "lmci", "ad"),) * 2,
        (("Control", "Dementia"),) * 2,
        (("Nondemented", "Demented"), ("NonDemented", "Demented")),
        (("0", "1"), ("0", "1")),
    ],
)
def test_class_folders_come_in_order_of_severity(folders, expected, tmp_path):
    write_scans(tmp_path / "data/Alzheimer/train", *(f"{name}/p{index}.nii" for index, name in enumerate(folders)))
    write_text(tmp_path / "data/__MACOSX/Alzheimer/train/CN/._p0.nii", "litter")
    write_text(tmp_path / "data/Alzheimer/train/.DS_Store", "litter")
    rows, classes, _ = inspected(type(tmp_path)(shutil.make_archive(tmp_path / "data", "zip", tmp_path / "data")))
    assert classes == expected
    assert [rows[f"Alzheimer/train/{name}/p{index}.nii"]["label"] for index, name in enumerate(folders)] == list(
        expected
    )
    assert len(rows) == len(folders)


def test_class_names_stay_text(tmp_path):
    write_scans(tmp_path / "data", "=1+1/a.nii", "[red]<b>*x*/b.nii")
    assert "[red]<b>*x*" in run("core", "inspect", tmp_path / "data", "--out", tmp_path / "files.csv").stdout
    assert "'=1+1/a.nii,'=1+1/a,'=1+1,used" in (tmp_path / "files.csv").read_text()


@pytest.mark.parametrize(
    ("names", "people"),
    [
        (["CN/ann/1.nii", "CN/ann/2.nii", "CN/bob/1.nii", "AD/cat/1.nii"], 3),
        (["CN/1/a.nii", "CN/2/a.nii", "AD/1/a.nii"], 3),
        (["CN/t1/a.nii", "CN/t1/b.nii", "CN/t1/c.nii", "AD/t1/d.nii"], 4),
    ],
)
def test_folders_inside_class_folders_name_people_where_they_can(names, people, tmp_path):
    write_scans(tmp_path, *names)
    assert len({person for person, _ in used(inspected(tmp_path)[0])}) == people


def test_duplicates_damage_and_leakage_are_reported(tmp_path):
    write_scans(tmp_path, "train/CN/ann/a.nii", "test/CN/ann/b.nii.gz")
    write_text(tmp_path / "train/AD/bob/c.nii", "")
    rows, _, text = inspected(tmp_path)
    assert used(rows) == [("ann", "CN")] * 2
    assert "empty" in rows["train/AD/bob/c.nii"]["reason"]
    assert "1 files repeat another" in text
    assert "1 of 1 people are in both" in text


@pytest.mark.parametrize(("gap", "separates"), [(0, False), (15, True)])
def test_it_says_when_age_alone_separates_the_classes(gap, separates, tmp_path):
    write_scans(tmp_path, *(f"p{n}.nii" for n in range(20)))
    write_text(
        tmp_path / "t.csv",
        "id,age,dx\n" + "\n".join(f"p{n},{60 + n + gap * (n % 2)},{('CN', 'AD')[n % 2]}" for n in range(20)),
    )
    assert ("Age alone separates" in inspected(tmp_path)[2]) == separates


@needs_data
def test_real_coronal_set_with_ids_blank_ratings_and_rescans():
    rows, classes, text = inspected(DATA / "oasis1_coronal.zip", DATA / "tables/oasis_cross-sectional.csv")
    assert [Counter(label for _, label in set(used(rows)))[name] for name in classes] == [135, 70, 28, 2]
    for path, row in rows.items():
        visit = path.split("/")[1]
        assert row["person"] == visit[:9]
        assert (row["status"] == "used") == bool(oasis_rows()[visit]["CDR"])
    assert any("_MR2" in path for path in rows)
    assert "Age alone separates" in text


@needs_data
def test_imagesoasis_names_give_the_person(tmp_path):
    for person, folder in (("OAS1_0002_MR1", "Non Demented"), ("OAS1_0019_MR1", "Mild Dementia")):
        (tmp_path / "Data" / folder).mkdir(parents=True)
        for level in (0, 31):
            shutil.copyfile(
                kaggle_people()[person][level], tmp_path / "Data" / folder / f"{person}_mpr-1_{100 + level}.jpg"
            )
    assert set(used(inspected(tmp_path)[0])) == {("OAS1_0002", "NonDemented"), ("OAS1_0019", "MildDemented")}


@needs_data
@pytest.mark.parametrize("named", [True, False])
def test_parquet(named, tmp_path):
    names = ["Mild_Demented", "Moderate_Demented", "Non_Demented", "Very_Mild_Demented"]
    people = list(kaggle_people())[:6]
    for split, levels in (("train", range(26)), ("test", range(26, 32))):
        rows = []
        for person in people:
            for level in levels:
                Image.open(kaggle_people()[person][level]).resize((128, 128)).save(stream := io.BytesIO(), "JPEG")
                rows.append(
                    {
                        "image": {"bytes": stream.getvalue(), "path": None},
                        "label": {"0": 2, "0.5": 3, "1": 0, "2": 1}[oasis_rows()[person]["CDR"]],
                    }
                )
        metadata = {"huggingface": json.dumps({"info": {"features": {"label": {"names": names}}}})} if named else None
        parquet.write_table(pa.Table.from_pylist(rows, metadata=metadata), tmp_path / f"{split}-00000-of-00001.parquet")
    rows, _, text = inspected(tmp_path)
    assert sorted(label for _, label in set(used(rows))) == sorted(
        kaggle_people()[person][0].parent.name for person in people
    )
    assert "6 of 6 people are in both" in text
