import io
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from core.errors import Refusal
from recognition.formats import OptionNeeded, ReadOptions, limits
from recognition.formats.files import read_bytes
from recognition.signal.recording import LabelledSpan
from tests.recognition.formats.writers import START, swinging

TIMES, MG = swinging(8, rate=25)
FIRST = datetime(2026, 6, 14, 6, tzinfo=UTC)
LABELS = [LabelledSpan(START, START + 4 * 10**6, "walk"), LabelledSpan(START + 4 * 10**6, START + 8 * 10**6, "sweep")]


def table(header="time,x,y,z,label", row="{iso},{x},{y},{z},{label}", scale=0.001):
    lines = [header]
    for number, (time, (x, y, z)) in enumerate(zip(TIMES.tolist(), (MG * scale).round(6).tolist(), strict=True)):
        at, label = FIRST + timedelta(microseconds=time - START), "walk" if number < 100 else "sweep"
        india = at.astimezone(timezone(timedelta(hours=5.5))).isoformat()
        clocks = {"iso": at.isoformat(timespec="milliseconds"), "at": at, "india": india, "us": time, "s": time / 1e6}
        clocks |= {
            "ms": time // 1000,
            "elapsed": number / 25,
            "elapsed_ms": number * 40,
            "uptime_ms": 12_000 + number * 40,
            "days": time / 864e8 + 25569,
            "milli": number * 40 % 1000,
        }
        lines.append(row.format(x=x, y=y, z=z, label=label, number=number, **clocks))
    return "\n".join(lines) + "\n"


def timed(time, name="time"):
    return table(f"{name},x,y,z,label", time + ",{x},{y},{z},{label}")


CLEAN = table()
TWO_SENSORS = table("time,hip_x,hip_y,hip_z,arm_x,arm_y,arm_z", "{iso},0,0,1,{x},{y},{z}")
AS_SAVED = {
    "other names and order": table("Activity,AccZ,AccY,AccX,Timestamp", "{label},{z},{y},{x},{iso}"),
    "a gyroscope beside": table("t,gx,gy,gz,ax,ay,az,class", "{iso},1,2,3,{x},{y},{z},{label}"),
    "a pandas index": table(",time,x,y,z,label", "{number},{iso},{x},{y},{z},{label}"),
    "Chinese names": table("时间,加速度X(g),加速度Y(g),加速度Z(g),标签"),
    "mg": table(scale=1),
    "m/s2": table(scale=0.00980665),
    "m/s2 by name": table("time,x (m/s²),y (m/s²),z (m/s²),label", scale=0.00980665),
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quotes and spaces": table(' "time", "x", "y", "z", "label"', '"{iso}", "{x}", "{y}", "{z}", " {label} "'),
    "a title": "Shift 1: raw\nOffsets,0,0,0\n\n" + CLEAN,
    "a row of units": CLEAN.replace("label\n", "label\nUTC,m/s2,m/s2,m/s2,\n"),
    "empty rows": CLEAN.replace("\n", "\n\n,,,,\n  \n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "trailing separators": table(row="{iso},{x},{y},{z},{label},"),
    "a totals row and a cut row": CLEAN + "Total,1.5,2.5,3.5,\n2026-06-1",
    "typographic minus": CLEAN.replace(",-", ",−"),
    "labels as typed": CLEAN.replace("walk", "Walk ", 7).replace("sweep", "SWEEP.", 3),
    "another offset": timed("{india}"),
    "epoch seconds": timed("{s}"),
    "epoch milliseconds": timed("{ms}"),
    "epoch microseconds": timed("{us}"),
    "epoch nanoseconds": timed("{us}000"),
    "day first": timed("{at:%d/%m/%Y %H:%M:%S.%f}"),
    "month first with AM": timed("{at:%m/%d/%y %I:%M:%S.%f %p}"),
    "a month's name": timed("{at:%d %b %Y %H:%M:%S}.{milli:03}"),
    "date and time apart": timed("{at:%Y-%m-%d,%H:%M:%S.%f}", "date,time"),
    "whole seconds": timed("{at:%Y-%m-%dT%H:%M:%SZ}"),
    "spreadsheet days": timed("{days}"),
    "elapsed seconds": timed("{elapsed}"),
    "elapsed beside a fixed date": timed("2020-01-01T00:00:00Z,{elapsed}", "export time,elapsed"),
    "a time of day beside elapsed seconds": timed("{at:%H:%M:%S}:{milli:03},{elapsed}", "Time,Second"),
    "spaces": CLEAN.replace(",", " "),
    "aligned columns": table("# time (s)  x (g)  y (g)  z (g)  label", " {elapsed:8} {x:8} {y:8} {z:8}  {label} "),
    "a semicolon after each row": table("label,time,x,y,z", "{label},{iso},{x},{y},{z};"),
    "sample numbers": timed("{number}"),
    "no times": table("x,y,z,label", "{x},{y},{z},{label}").replace("\n", "\n,,,\n"),
}


@pytest.mark.parametrize("way", AS_SAVED)
def test_a_table_as_people_save_it_gives_the_clean_result(read, way):
    reading = read(AS_SAVED[way], timezone="UTC", start=FIRST, rate_hz=25)
    assert abs(reading.in_utc().times - TIMES).max() <= 1
    assert reading.recording.mg.tolist() == MG.tolist()
    assert [(round(start, -2), round(end, -2), label) for start, end, label in reading.labels] == LABELS


@pytest.mark.parametrize("time", [pa.timestamp("ns", "Asia/Tokyo"), pa.timestamp("ms"), pa.int64(), pa.string()])
def test_parquet_takes_any_kind_of_time_and_label(read, time):
    times, sink = pa.array(TIMES, pa.timestamp("us", "UTC")).cast(time), io.BytesIO()
    labels = pa.array(["Walk"] * 100 + ["sweep"] * 99 + [None]).dictionary_encode()
    parquet.write_table(pa.table([times, *MG.T, labels, [[1]] * 200], ["Time", "X", "Y", "Z", "Label", "more"]), sink)
    reading = read(sink.getvalue(), timezone="UTC")
    assert (reading.in_utc().times.tolist(), reading.recording.mg.tolist()) == (TIMES.tolist(), MG.tolist())
    assert reading.labels == [LABELS[0], LABELS[1]._replace(end=TIMES[-1])]


@pytest.mark.parametrize(
    ("content", "option", "answer"),
    [
        (timed("{at:%Y-%m-%d %H:%M:%S.%f}"), "timezone", {"timezone": "UTC"}),
        (timed("{elapsed}"), "start", {"start": FIRST}),
        (table("x,y,z", "{x},{y},{z}"), "rate_hz", {"rate_hz": 25, "start": FIRST}),
        (timed("{number}"), "rate_hz", {"rate_hz": 25, "start": FIRST}),
        (table("time,x (g),y (g),z (g),label", scale=1), "unit", {"unit": "mg"}),
        (table("time,a,b,c,label"), "columns", {"columns": "x=A, y=B, z=C"}),
        (table("", "7,A,{iso},{x},{y},{z};"), "columns", {"columns": "time=3,x=4,y=5,z=6"}),
        (table("", "7,A,{iso},{x},{y},{z};"), "columns", {"columns": "person,-,time,x,y,z"}),
        (TWO_SENSORS, "columns", {"columns": "x=arm_x,y=arm_y,z=arm_z"}),
        (TWO_SENSORS, "columns", {"columns": "x=5,y=6,z=7"}),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_an_ambiguous_table_names_the_option_that_settles_it(read, content, option, answer):
    with pytest.raises(OptionNeeded) as refusal:
        read(content).in_utc()
    assert refusal.value.option == option
    assert "--" not in str(refusal.value)
    recording = read(content, **answer).in_utc()
    assert (recording.times.tolist(), recording.mg.tolist()) == (TIMES.tolist(), MG.tolist())


def test_day_and_month_are_never_guessed(read):
    content = timed("01/02/2026 {at:%H:%M:%S.%f}")
    with pytest.raises(OptionNeeded, match=r"Data row 1: .* day or the month") as refusal:
        read(content)
    assert refusal.value.option == "date_order"
    assert [read(content, date_order=order).start.month for order in ("dmy", "mdy")] == [2, 1]


def test_a_start_without_an_offset_is_a_wall_clock(read):
    content, start = timed("{elapsed}"), FIRST.replace(tzinfo=None)
    assert read(content, start=start).clock == "wall"
    assert read(content, start=start, timezone="Asia/Kolkata").start.isoformat() == "2026-06-14T06:00:00+05:30"


REFUSED = {
    "is empty": "",
    "no samples": "time,x,y,z\n",
    "no columns for x, y and z": table("time,a,b,c,label"),
    "gyroscope": table("time,gyro_x,gyro_y,gyro_z,label"),
    "activity counts": table("time,axis1,axis2,axis3,label"),
    "could be the acceleration": TWO_SENSORS,
    "Data row 1: 'about 0": CLEAN.replace("+00:00,", "+00:00,about ", 1),
    "Data row 200: .* offset": CLEAN.replace("07.960+00:00", "07.960"),
    "Data row 6: 'about 0.2'": timed("{elapsed}").replace("\n0.2,", "\nabout 0.2,"),
    "more cells than": CLEAN.replace("0.", "0,"),
    "thousands separator": table(row='{iso},"{x:,.0f}","{y:,.0f}","{z:,.0f}",{label}', scale=1),
    "1.040 have a thousands": timed('"{elapsed_ms:,}"'),
    "12.000 have a thousands": timed('"{uptime_ms:,}"', "time (ms)"),
    "not a date and time": timed("{at:%M:%S.%f}"),
    "clock is stuck": timed("1.78E+12"),
    "starts over": CLEAN + table("", scale=0.0011),
    "names 2 people": table("time,x,y,z,subject"),
    "not text in a known encoding": CLEAN.encode().replace(b"walk", b"\x81\x7f\xff\x90"),
    "save it as CSV UTF-8": CLEAN.encode().replace(b"label", b"\x81\x7f\xff\x90"),
    "neither text": CLEAN.encode("utf-16-le"),
    "gravity has been removed": table("time,user_acc_x,user_acc_y,user_acc_z,label"),
    "different units": table(
        "t,grav_x (g),grav_y (g),grav_z (g),linear_x (mg),linear_y (mg),linear_z (mg)", "{iso},0,0,1,{x},{y},{z}"
    ),
    "not near 1 g": table(scale=2.048),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_rightly_is_refused_with_its_cause(read, cause):
    with pytest.raises(Refusal, match=cause):
        read(REFUSED[cause])


@pytest.mark.parametrize("missing", ["", "NaN", "n/a", "#DIV/0!", "inf"])
def test_a_missing_value_is_a_hole_that_keeps_its_place(read, missing):
    lines = table("x,y,z", "{x},{y},{z}").splitlines()
    lines[6] = f"{missing},0.5,0.5"
    assert read("\n".join(lines), rate_hz=25, start=FIRST).in_utc().times.tolist() == np.delete(TIMES, 5).tolist()


@pytest.mark.parametrize("missing", ["", "n/a", "inf"])
def test_a_missing_time_is_a_hole(read, missing):
    content = timed("{elapsed}").replace("\n0.2,", f"\n{missing},")
    assert read(content, start=FIRST).in_utc().times.tolist() == np.delete(TIMES, 5).tolist()


def test_a_gap_is_not_bridged_by_samples_or_labels(read):
    lines = CLEAN.splitlines()
    reading = read("\n".join(lines[:26] + lines[76:]))
    assert len(reading.recording) == 150
    assert [((start - START) / 1e6, (end - START) / 1e6) for start, end, _ in reading.labels] == [
        (0, 1),
        (3, 4),
        (4, 8),
    ]


def test_late_and_repeated_rows_fall_into_place_with_their_labels(read):
    header, *lines = CLEAN.splitlines()
    for arrived in (lines[120:] + lines[:130], lines * 3, np.random.default_rng(1).permutation(lines * 2)):
        reading = read("\n".join([header, *arrived]))
        assert (reading.recording.times.tolist(), reading.recording.mg.tolist()) == (TIMES.tolist(), MG.tolist())
        assert reading.labels == LABELS


def test_different_samples_that_share_a_timestamp_are_spread_but_not_over_a_gap():
    times, mg = swinging(900)
    mg[:, 0] += np.arange(len(mg), dtype=np.int16) % 2 * 200  # so that no two in a row are alike
    times[70_002:] += 60 * 10**6
    rows = "".join(f"{time},{x},{y},{z}\n" for time, (x, y, z) in zip(times[::3].repeat(3), mg.tolist(), strict=True))
    recording = read_bytes(b"time,x,y,z\n" + rows.encode()).recording
    assert (recording.times.tolist(), recording.mg.tolist()) == (times.tolist(), mg.tolist())


def test_a_line_break_in_a_note_survives_the_cut_between_blocks(read, monkeypatch):
    monkeypatch.setattr(limits, "CHUNK_BYTES", 997)
    notes = table("time,x,y,z,note", '{iso},{x},{y},{z},"' + "one, two\n" * 80 + '"')
    assert read(notes).recording.mg.tolist() == MG.tolist()


def test_one_second_of_hard_work_is_not_refused_or_rescaled():
    rows = "".join(f"{time // 1000},2.5,{(-1) ** row * 2},1.5\n" for row, time in enumerate(TIMES[:25].tolist()))
    assert read_bytes(f"time,x,y,z\n{rows}".encode()).in_utc().mg[0].tolist() == [2500, 2000, 1500]
    assert read_bytes(b"0,0,1", ReadOptions(start=FIRST, rate_hz=25)).in_utc().times.tolist() == [START]


def test_gravity_and_movement_are_added(read):
    header = "time,gravity_x(G),gravity_y(G),gravity_z(G),user_acc_x(G),user_acc_y(G),user_acc_z(G)"
    reading = read(table(header, "{iso},0,0,0.25,{x},{y},{z}"))
    assert (reading.recording.mg - MG).tolist() == [[0, 0, 250]] * len(MG)


@pytest.mark.parametrize(
    ("encoding", "header", "activities"),
    [
        ("gbk", "time,x,y,z,label", ["走路", "扫地"]),
        ("gbk", "时间,加速度X,加速度Y,加速度Z,标签", ["走路", "扫地"]),
        ("utf-16", "time,x,y,z,label", ["走路", "扫地"]),
        ("cp1252", "time,x (m/s²),y (m/s²),z (m/s²),label", ["marché", "straße kehren"]),
    ],
)
def test_labels_are_read_in_the_encodings_that_excel_saves(read, encoding, header, activities, caplog):
    content = table(header, scale=0.00980665).replace("walk", activities[0]).replace("sweep", activities[1])
    reading = read(content.encode(encoding))
    assert [label.activity for label in reading.labels] == activities
    assert ("If letters are wrong" in caplog.text) == (encoding != "utf-16")
    assert reading.recording.mg.tolist() == MG.tolist()


def test_a_dated_column_is_not_passed_over_for_want_of_its_date_order(read):
    with pytest.raises(OptionNeeded, match="day or the month"):
        read(timed("01/02/2026 {at:%H:%M:%S.%f},{elapsed}", "time,elapsed"))


def test_named_columns_give_labels_and_people_in_text_and_parquet(read):
    sink = io.BytesIO()
    cells = [["P7"] * 200, ["walk"] * 100 + ["sweep"] * 100, TIMES, *MG.T]
    parquet.write_table(pa.table(cells, list("abcdef")), sink)
    for content in (sink.getvalue(), table("", "P7,{label},{us},{x},{y},{z}")):
        reading = read(content, columns="person,label,time,x,y,z")
        assert (reading.person, reading.labels, reading.recording.mg.tolist()) == ("p7", LABELS, MG.tolist())


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("x=2,y=3", "all of x, y and z"),
        ("tme,x,y,z", "'tme' is none of"),
        ("x,x,y,z", "Two columns"),
        ("x=2,y=3,z=8", "from 1 to 7"),
        ("x=2,y=3,z=leg_z", "no one column 'leg_z'"),
        ("x=2,y=3,z=3", "two things"),
    ],
)
def test_wrongly_named_columns_are_refused(read, columns, cause):
    with pytest.raises(OptionNeeded, match=cause):
        read(TWO_SENSORS, columns=columns)
