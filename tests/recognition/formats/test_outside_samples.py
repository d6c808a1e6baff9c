import csv
import json
from datetime import datetime

import pytest
from click.testing import CliRunner

from recognition.formats import ReadOptions, check_gravity
from recognition.formats.files import read_file
from recognition.formats.gravity import check_steady_gravity
from recognition.learning.datasets import load_dataset
from sanitation_site.cli import main


def answers(formats, expect):
    with (formats / "samples.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["expect"] == expect]
    assert rows
    return rows


def inspect(formats, row):
    return CliRunner().invoke(main, ["inspect", str(formats / "samples" / row["file"]), "--json"])


def test_every_real_file_gives_its_known_answers(formats):
    for row in answers(formats, "read"):
        found = json.loads(inspect(formats, row).stdout)
        assert (found["format"], found["samples"]) == (row["format"], int(row["samples"])), row["file"]
        assert found["rate_hz"] == pytest.approx(float(row["rate_hz"]), abs=0.05), row["file"]
        assert found["seconds"] == pytest.approx(float(row["span_s"]), abs=0.02), row["file"]
        assert found["median_g"] == pytest.approx(float(row["median_magnitude_g"]), abs=0.001), row["file"]
        first = read_file(formats / "samples" / row["file"]).recording.mg[0] / 1000
        assert first == pytest.approx([float(row[f"first_{axis}_g"]) for axis in "xyz"], abs=0.001), row["file"]
        if not row["first_timestamp"]:
            assert found["start"] is None
            continue
        start, known = datetime.fromisoformat(found["start"]), datetime.fromisoformat(row["first_timestamp"])
        assert (start.tzinfo is None) == (row["time_base"] == "local, no zone"), row["file"]
        assert abs(start - known.replace(tzinfo=known.tzinfo or start.tzinfo)).total_seconds() < 0.02, row["file"]


def test_real_files_without_raw_acceleration_are_refused_by_name(formats):
    for row in answers(formats, "refuse"):
        result = inspect(formats, row)
        assert result.exit_code == 1
        assert ("epoch counts" if "epoch" in row["file"] else "gravity has been removed") in result.stderr


def test_a_real_actigraph_export_holds_the_same_measured_samples_as_its_gt3x(formats):
    export = read_file(formats / "samples/actigraph-raw.csv.gz", ReadOptions("America/New_York")).in_utc()
    original = read_file(formats / "samples/actigraph-type26.gt3x").in_utc()
    assert export.times.tolist() == original.times.tolist()
    assert abs(export.mg - original.mg).max() <= 1


@pytest.mark.parametrize("name", ["sweeping", "wisdm-short"])
def test_no_real_bout_is_mistaken_for_a_signal_without_gravity(recordings, name):
    for item in load_dataset(recordings / name / "train"):
        for start, end, _ in item.labels:
            mg = item.recording.between(start / 1e6, end / 1e6).mg
            check_gravity(mg, len(mg) / 25)
            check_steady_gravity(mg, 25)
