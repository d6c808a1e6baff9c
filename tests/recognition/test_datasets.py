import gzip

import pytest

from core.errors import Refusal
from recognition.learning.datasets import load_dataset, train_and_test


def table(*people, labels=("walk", "sweep")):
    rows = (f"{n / 25},0.{n % 7},0,1,{labels[n // 50]},{person}\n" for person in people for n in range(100))
    return "time,x,y,z,Activity,Subject ID\n" + "".join(rows)


def activities(dataset):
    return [(item.person, [label.activity for label in item.labels]) for item in dataset]


def test_a_folder_has_a_person_per_file_and_may_hold_stray_files(tmp_path):
    (tmp_path / "p02.CSV").write_text(table("", labels=(" WALK", "Sweep ")))
    (tmp_path / "p01.csv.gz").write_bytes(gzip.compress(table("").encode()))
    for stray in (".DS_Store", "README.txt", "Thumbs.db", "~$p02.CSV"):
        (tmp_path / stray).write_text("?")
    assert activities(load_dataset(tmp_path)) == [("p01", ["walk", "sweep"]), ("p02", ["walk", "sweep"])]


def test_one_file_is_split_by_its_person_column_even_where_times_overlap(tmp_path):
    (tmp_path / "all.csv").write_text(table("7", "8"))
    dataset = load_dataset(tmp_path / "all.csv")
    assert activities(dataset) == [("7", ["walk", "sweep"]), ("8", ["walk", "sweep"])]
    assert [len(item.recording) for item in dataset] == [100, 100]


def test_the_papers_own_file_needs_no_rate_and_names_nobody(tmp_path):
    rows = ["10,20,990,Bweep\n"] * 30 + ["10,20,990,Bsweep\n"] * 20 + ["10,20,990,Run\n"] * 25
    (tmp_path / "sanitation.csv").write_text("x,y,z,label\n" + "".join(rows))
    [item] = load_dataset(tmp_path / "sanitation.csv")
    assert (item.person, item.labels) == (None, [(0, 2_000_000, "bweep"), (2_000_000, 3_000_000, "run")])


@pytest.mark.parametrize(
    ("content", "cause"),
    [("", "p02.csv: The file is empty"), (table("", labels=("", "")), "p02.csv: The file has no labels")],
)
def test_an_unusable_file_is_named_and_never_skipped(tmp_path, content, cause):
    (tmp_path / "p01.csv").write_text(table(""))
    (tmp_path / "p02.csv").write_text(content)
    with pytest.raises(Refusal, match=cause):
        load_dataset(tmp_path)


def test_a_split_dataset_shows_its_halves(tmp_path):
    assert train_and_test(tmp_path) is None
    with pytest.raises(Refusal, match="no recording files"):
        load_dataset(tmp_path)
    for half in ("train", "test"):
        (tmp_path / half).mkdir()
    assert train_and_test(tmp_path) == (tmp_path / "train", tmp_path / "test")
    with pytest.raises(Refusal, match="split in two"):
        load_dataset(tmp_path)


def test_real_recordings_keep_their_people_and_activities(recordings):
    dataset = load_dataset(recordings / "sweeping" / "test")
    assert len({item.person for item in dataset}) == 9
    assert {label.activity for item in dataset for label in item.labels} == {
        "sweep",
        "walk",
        "pick_up",
        "wash",
        "daily",
    }
