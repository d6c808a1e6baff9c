import json

import numpy as np
import pytest
from click.testing import CliRunner

from sanitation_site.cli import main
from tests.recognition.formats.writers import swinging, written


@pytest.fixture
def inspect(tmp_path):
    def inspect(name, *arguments):
        (tmp_path / "FILE.CSV").write_bytes(written(name, *swinging(6)))
        return CliRunner().invoke(main, ["inspect", str(tmp_path / "FILE.CSV"), *arguments])

    return inspect


def test_inspect_reports_what_was_read(inspect):
    found = json.loads(inspect("csv", "--json").stdout)
    assert found.pop("median_g") == pytest.approx(1, abs=0.05)
    assert found.items() >= {"format": "csv", "samples": 600, "rate_hz": 100, "seconds": 5.99, "gaps": 0}.items()


@pytest.mark.parametrize(
    ("name", "arguments", "start"),
    [
        ("csv", [], "2026-06-14T06:00:00.000+00:00"),
        ("axivity-csv", [], "2026-06-14T06:00:00.000"),
        ("axivity-csv", ["--timezone", "Asia/Kolkata"], "2026-06-14T06:00:00.000+05:30"),
        ("banglejs", [], None),
        ("banglejs", ["--start", "2026-01-02T03:04:05+08:00"], "2026-01-02T03:04:05.000+08:00"),
    ],
)
def test_the_start_has_an_offset_only_where_one_is_known(inspect, name, arguments, start):
    assert json.loads(inspect(name, "--json", *arguments).stdout)["start"] == start


def test_the_text_form_says_what_a_wall_clock_needs(inspect):
    assert "give --timezone" in inspect("axivity-csv").stdout


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--timezone", "Mars"], "Unknown time zone"), (["--start", "noon"], "--start"), (["--unit", "mg"], "unit")],
)
def test_a_refusal_is_one_line(inspect, arguments, cause):
    result = inspect("csv", *arguments)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert cause in result.stderr


def test_a_refusal_that_an_option_answers_names_its_flag(tmp_path):
    path = tmp_path / "bare.csv"
    path.write_text("a,b,c\n0,0,1\n")
    for arguments, flag in [([], "--columns"), (["--columns", "x,y,z"], "--rate")]:
        assert CliRunner().invoke(main, ["inspect", str(path), *arguments]).stderr.endswith(f"Use {flag}.\n")


def test_a_stretch_at_a_low_rate_is_mentioned(tmp_path):
    times, mg = swinging(60)
    kept = np.r_[0:1000, 1000:5000:100, 5000:6000]
    path = tmp_path / "slow.csv"
    path.write_bytes(written("csv", times[kept], mg[kept]))
    assert "40 s at 1 Hz, after 10 s" in CliRunner().invoke(main, ["inspect", str(path)]).stdout
    found = json.loads(CliRunner().invoke(main, ["inspect", str(path), "--json"]).stdout)
    assert found["slow_stretches"] == [{"after_seconds": 10, "seconds": 40, "rate_hz": 1}]
