import gzip
from datetime import UTC, datetime

import numpy as np
import pytest

from core.errors import Refusal
from recognition.formats import limits
from tests.recognition.formats.writers import (
    ACTIGRAPH,
    ACTIGRAPH_NAMES,
    BANNER,
    START,
    TEXT,
    WRITERS,
    gt3x_of,
    gt3x_record,
    gt3x_records,
    swinging,
    written,
    zipped,
)

TIMES, MG = swinging(12)
HOUR = 3600 * 10**6
PLACED = {"timezone": "UTC", "start": datetime(2026, 6, 14, 6, tzinfo=UTC)}


def rows(mg, separator=","):
    return "".join(separator.join(f"{value / 1000:g}" for value in row) + "\n" for row in mg.tolist())


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_is_recognised_by_content_and_read_across_chunks(read, monkeypatch, name):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 20_011)
    times, mg = swinging(180)
    reading = read(written(name, times, mg), **PLACED)
    assert (reading.format, round(reading.rate_hz)) == (name.split()[0], 100)
    assert abs(reading.in_utc().times - times).max() < 100
    assert abs(reading.recording.mg - mg).max() <= (0 if name in TEXT and name != "empatica-e4" else 8)


@pytest.mark.parametrize("name", TEXT)
def test_every_text_format_takes_a_byte_order_mark_windows_line_ends_and_gzip(read, name):
    clean = written(name, TIMES, MG)
    saved = read(gzip.compress(b"\xef\xbb\xbf" + clean.replace(b"\n", b"\r\n")))
    assert (saved.format, saved.rows) == (name.split()[0], read(clean).rows)


@pytest.mark.parametrize(
    ("pattern", "date"),
    [("M/d/yyyy", "6/1/2026"), ("d/MM/yyyy", "1/06/2026"), ("dd.MM.yyyy", "01.06.2026"), ("d-M-yy", "1-6-26"),
     ("yyyy-MM-dd", "2026-06-01"), ("yy/MM/dd", "26/06/01"), ("dd-MMM-yy", "01-Jun-26")],
)  # fmt: skip
def test_actigraph_dates_follow_the_pattern_that_the_file_names(read, pattern, date):
    banner = BANNER.format(pattern=pattern, rate=100, date=date)
    stamped = "".join(f"{date} 07:00:00.{row:02}0,{rows(MG[row : row + 1])}" for row in range(50))
    assert read(banner + ACTIGRAPH_NAMES + rows(MG)).start.isoformat() == "2026-06-01T06:00:00"
    assert read(banner + stamped).start.isoformat() == "2026-06-01T07:00:00"


def test_a_decimal_comma_is_seen_after_a_long_run_of_zero_rows(read):
    quoted = '"' + rows(MG, '";"').replace(".", ",").replace(";", ",").replace("\n", '"\n"')[:-1]
    reading = read(ACTIGRAPH + ACTIGRAPH_NAMES + "0,0,0\n" * 200_000 + quoted)
    assert reading.recording.mg.tolist() == MG.tolist()
    assert reading.recording.times[0] == START + 2000 * 10**6


def test_a_count_file_is_refused_with_the_export_that_is_needed(read):
    counts = ACTIGRAPH.replace(" at 100 Hz", "").replace("00:00:00", "00:00:15") + "12,40,3\n" * 9
    with pytest.raises(Refusal, match=r"epoch counts.*raw CSV"):
        read(counts)


def test_idle_sleep_fill_becomes_a_gap_but_counts_as_rows(read):
    filled = np.vstack([MG[:300], MG[299:300].repeat(6000, axis=0), MG[300:]])
    reading = read(ACTIGRAPH + ACTIGRAPH_NAMES + rows(filled))
    assert (reading.rows.count, reading.recording.mg.tolist()) == (7200, MG.tolist())
    assert reading.recording.times[300] == START + 63 * 10**6


def test_a_wall_clock_is_converted_once_with_the_offset_at_its_start(read):
    summer = read(written("axivity-csv", TIMES, MG), timezone="Europe/Berlin")
    assert summer.in_utc().times[0] == START - 2 * HOUR
    over_the_change = TIMES - START + int(datetime(2026, 3, 29, 1, 59, 55, tzinfo=UTC).timestamp()) * 10**6
    spring = read(written("axivity-csv", over_the_change, MG), timezone="Europe/Berlin")
    assert spring.in_utc().times.tolist() == (over_the_change - HOUR).tolist()


def test_the_importer_states_the_zone_unless_the_file_is_sure_of_its_own(read):
    geneactiv = written("geneactiv-csv", TIMES, MG).replace(b"GMT +00", b"GMT -05:00")
    assert read(geneactiv).in_utc().times[0] == START + 5 * HOUR
    assert read(geneactiv, timezone="Asia/Shanghai").in_utc().times[0] == START - 8 * HOUR
    gt3x = gt3x_of(b"".join(gt3x_records([(TIMES, MG)])), TimeZone="-03:30:00")
    assert read(gt3x, timezone="Asia/Shanghai").in_utc().times[0] == START + 3.5 * HOUR


@pytest.mark.parametrize(
    ("stated", "site", "hours_ahead"),
    [("GMT -05:00", "UTC", -5), ("GMT +02", "Europe/Berlin", 2), ("GMT +01", "Europe/Berlin", 2)],
)
def test_a_files_own_offset_goes_before_the_sites_zone_but_may_lack_summer_time(read, stated, site, hours_ahead):
    geneactiv = written("geneactiv-csv", TIMES, MG).replace(b"GMT +00", stated.encode())
    assert read(geneactiv, site_timezone=site).in_utc().times[0] == START - hours_ahead * HOUR


def test_the_sites_zone_serves_a_wall_clock_unless_the_user_names_another(read):
    axivity = written("axivity-csv", TIMES, MG)
    assert read(axivity, site_timezone="Asia/Shanghai").in_utc().times[0] == START - 8 * HOUR
    assert read(axivity, site_timezone="Asia/Shanghai", timezone="UTC").in_utc().times[0] == START


def test_epoch_averages_under_a_raw_header_are_refused(read):
    with pytest.raises(Refusal, match="1 s apart"):
        read(written("geneactiv-csv", TIMES[::100], MG[::100]))


def test_a_part_at_one_hertz_keeps_its_own_times_whatever_the_header_says(read):
    kept = np.r_[0:300, 300:900:100, 900:1200]
    assert read(written("geneactiv-csv", TIMES[kept], MG[kept])).recording.times.tolist() == TIMES[kept].tolist()


def test_gt3x_records_keep_their_own_times_and_damage_leaves_a_gap(read):
    records = list(gt3x_records([(TIMES + 10**6, MG)]))
    records[4] = records[4][:6] + b"\xff" + records[4][7:]
    others = gt3x_record(26, START // 10**6, b"Z") + gt3x_record(6, START // 10**6, b"Subject Name") + b"\0" * 9
    reading = read(gt3x_of(others + b"".join(records)[:-5], **{"Start Date": 639170136000000000}))
    assert reading.recording.times.tolist() == (TIMES[np.r_[0:400, 500:1100]] + 10**6).tolist()


def test_gt3x_scale_and_turned_axes_follow_the_device(read):
    log = gt3x_record(0, START // 10**6, bytes.fromhex("155000EAB0001550000010021550"))
    assert read(gt3x_of(log, **{"Serial Number": "NEO1"})).recording.mg.tolist() == [
        [0, 1000, -1000],
        [1000, 0, 0],
        [6, 3, 1000],
    ]
    turned = gt3x_of(log, Firmware="1.6.0", **{"Acceleration Scale": "341,0"})
    assert read(turned).recording.mg[:2].tolist() == [[1000, 0, -1000], [0, -1000, 0]]


def test_a_cwa_follows_its_true_rate_and_skips_a_damaged_block(read):
    fast = START + (TIMES - START) * 99 // 100
    data = bytearray(written("axivity-cwa", fast, MG))
    data[1024 + 512 * 5 + 100] ^= 1
    assert abs(read(bytes(data)).recording.times - fast[np.r_[0:200, 240:1200]]).max() < 100


def test_a_geneactiv_bin_is_read_despite_a_cut_and_notes_in_another_encoding(read):
    data = written("geneactiv-bin", TIMES, MG).replace(b"Type:GENEActiv", b"Type:GEN\xc9Activ")
    assert len(read(data[: -2 - 12 * 100]).recording) == 1100


@pytest.mark.parametrize(
    "damage", [(b"06:00:03:000", b"0x:00"), (b"03:000\r\n", b"03:000"), (b"06-14 06:00:03", b"16-14 06:00:03")]
)
def test_a_damaged_geneactiv_page_leaves_a_gap(read, damage):
    reading = read(written("geneactiv-bin", TIMES, MG).replace(*damage))
    assert reading.recording.times.tolist() == TIMES[np.r_[0:300, 600:1200]].tolist()


def test_axivitys_seconds_stay_a_wall_clock_when_the_first_is_missing(read):
    lines = [f"{time / 1e6:.2f},{rows(MG[row : row + 1])}" for row, time in enumerate(TIMES)]
    reading = read("NaN,0,0,1\n" + "".join(lines), timezone="Asia/Shanghai")
    assert reading.in_utc().times[0] == START - 8 * HOUR


def test_axivity_and_bangle_units_are_told_by_magnitude(read):
    assert abs(read(written("axivity-csv", TIMES, MG * 256.0)).recording.mg - MG).max() == 0
    in_g = "Time (ms),X,Y,Z\n" + "".join(f"{80 * row},{rows(MG[row : row + 1])}" for row in range(100))
    assert read(in_g).recording.mg.tolist() == MG[:100].tolist()


def test_phyphox_samples_count_from_the_last_start_before_them(read):
    second = START // 10**6
    events = f'"event";"experiment time";"system time"\n"START";0,0E0;{second},0\n"PAUSE";5;1\n"START";5;{second + 65}'
    signal = written("phyphox", TIMES, MG).replace(b".", b",") + b"NaN;NaN;NaN;NaN\n"
    export = zipped({"Accelerometer.csv": signal, "Linear Accelerometer.csv": "x", "meta/time.csv": events})
    assert read(export).in_utc().times.tolist() == (TIMES + 60 * 10**6 * (np.arange(1200) >= 500)).tolist()


def test_the_right_member_of_a_zip_is_read(read):
    watch = written("sensorlogger-wearos", TIMES, MG)
    export = {"Metadata.csv": "version\n3", "WristMotion.csv": "", "TotalAcceleration.csv": watch, "Location.csv": "x"}
    with pytest.raises(Refusal, match="no watch acceleration"):
        read(zipped(export))
    assert read(zipped(export | {"day/WatchTotalAcceleration.csv": watch})).recording.mg.tolist() == MG.tolist()
    assert read(zipped({"HR.csv": "60", "ACC.csv": written("empatica-e4", TIMES, MG)})).format == "empatica-e4"
    assert read(zipped({"a.cwa": written("axivity-cwa", TIMES, MG), "__MACOSX/._a.cwa": "x"})).format == "axivity-cwa"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"info.txt": "x", "activity.bin": "x"}), "older layout"),
        (b"Obj\x01\x04\x14avro.codec", "Avro.*as CSV"),
        (b"\x0e\x10\n\0\0\0\0\0.FIT\0\0", "FIT.*as CSV"),
        (b'{"Meas": {"Acc": [{"ArrayAcc": []}]}}', "Movesense.*as CSV"),
        (b'[{"x": 0, "y": 0, "z": 1}]', "JSON, but not.*as CSV"),
        (gzip.compress(b'<?xml version="1.0"?><gpx/>'), "XML.*as CSV"),
        (zipped({"xl/workbook.xml": "x"}), "save the sheet as CSV"),
        (zipped({"a/ACC.csv": "x", "b/ACC.csv": "x"}), "several recordings"),
        (written("metawear", TIMES, MG).replace(b"(g)", b"(deg/s)"), "gyroscope"),
        (written("polar-sensor-logger", TIMES, MG).replace(b"[mg]", b"[G]"), "another sensor"),
        (written("phyphox", TIMES, MG - MG.mean(axis=0)), "no gravity"),
        (written("sensorlogger-wearos", TIMES, (MG - MG.mean(axis=0)) / 3), "no gravity"),
        (written("metawear", TIMES, 1000.0 * MG / np.linalg.norm(MG, axis=1, keepdims=True)), "gravity alone"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_signals_and_exports_are_refused_by_name(read, content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content)
