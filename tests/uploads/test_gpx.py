import os
import random
from unittest.mock import patch

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from core.errors import Refusal
from fleet.models import AuditEntry
from matching import gpx
from recognition.formats import ReadOptions
from tests.factories import at
from timelines.trails import worker_positions
from uploads import feeds, positions
from uploads.imports.importing import import_file
from uploads.imports.tasks import read_waiting_files
from uploads.models import FileImport, Trail

GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="A test" xmlns="http://www.topografix.com/GPX/1/1">
  <metadata><time>2026-06-01T12:00:00Z</time></metadata>
  <wpt lat="50" lon="8"><time>2026-06-01T06:30:00Z</time></wpt>
  <trk><name>Café</name>
    <trkseg><trkpt lat="12.97162" lon="77.59462"><time>2026-06-01T11:30:05+05:30</time></trkpt></trkseg>
    <trkseg>
      <trkpt lon="77.59462" lat="12.97161"><ele>912</ele><time>
        2026-06-01T06:00:00.000Z
      </time><extensions><time>5</time></extensions></trkpt>
    </trkseg>
  </trk>
</gpx>
"""
TRACK = [(at(6).timestamp(), 12.97161), (at(6, 0, 5).timestamp(), 12.97162)]
SAVED = {
    "plain": GPX.encode(),
    "with a mark and CRLF": GPX.replace("\n", "\r\n").encode("utf-8-sig"),
    "after a blank line": b"\n" + GPX.encode(),
    "UTF-16": GPX.replace("UTF-8", "UTF-16").encode("utf-16"),
    "Latin-1": GPX.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
    "GBK": GPX.replace("UTF-8", "GBK").replace("Café", "东街").encode("gbk"),
    "version 1.0, no zone": GPX.replace("1/1", "1/0").replace(".000Z", "").encode(),
}


def imported(device, tmp_path, data):
    (path := tmp_path / "track.gpx").write_bytes(data)
    return import_file(device, path, ReadOptions(), lambda done: None).outcome


def track(watch):
    return worker_positions(watch.worker, at(0), at(24))[["time", "lat"]].tolist()


@pytest.mark.parametrize("saved", SAVED)
def test_a_track_is_stored_once_however_it_was_saved(tracked, tmp_path, saved):
    for _ in range(2):
        assert imported(tracked.device, tmp_path, SAVED[saved]).startswith("2 positions (GPX), from 2026-06-01 06:00")
    assert track(tracked) == TRACK


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GPX[:-30], "cut short"),
        (GPX.replace("trkpt", "rtept"), "holds no track"),
        (GPX.replace("time>", "when>"), "have no times"),
        (GPX.replace("2026", "1999"), "before 2010"),
        (GPX.replace("<gpx", '<!DOCTYPE gpx [<!ENTITY a "b">]><gpx'), "document type"),
        (GPX.removesuffix("</gpx>\n"), "ends before its elements do"),
        (GPX.replace("</trk>", ""), "mismatched tag: line 13"),
        ("<gpx>" + "<a>" * 32 + "</a>" * 32 + "</gpx>", "32 deep"),
        pytest.param("<gpx>" + "<a/>" * 2_000_000, "2,000,000 elements", id="many elements"),
        pytest.param("<gpx " + "=" * 2_000_001, "elements or attributes", id="many attributes"),
        pytest.param(
            "<gpx>" + "".join(f"<a{n}/>" for n in range(1000)) + "</gpx>", "1,000 different names", id="many names"
        ),
        pytest.param("<gpx" + " " * 500_000 + "/>", "500,000 characters", id="long tag"),
    ],
    ids=lambda value: value[:15],
)
def test_a_file_without_a_usable_track_is_refused_with_its_cause(tracked, tmp_path, text, cause):
    with pytest.raises(Refusal, match=cause):
        imported(tracked.device, tmp_path, text.encode())
    assert not Trail.objects.exists()


def test_a_long_track_is_read_once_and_refused_only_if_no_point_is_usable(tracked, tmp_path):
    def track_in(*years):
        point = '<trkpt lat="12" lon="77"><time>{}-06-01T06:00:0{}Z</time></trkpt>'
        points = "".join(point.format(year, number % 10) for number, year in enumerate(years))
        return f"<gpx><trk><trkseg>{points}</trkseg></trk></gpx>".encode()

    misdated = [1999] * 20
    with pytest.raises(Refusal, match="before 2010"):
        imported(tracked.device, tmp_path, track_in("never", *misdated))
    assert imported(tracked.device, tmp_path, track_in(*misdated, "never", 2026)).startswith("1 positions")
    assert imported(tracked.device, tmp_path, track_in(1999, 2026, *misdated)).startswith("1 positions")
    with patch("uploads.feeds.read_place", wraps=feeds.read_place) as read_place:
        assert imported(tracked.device, tmp_path, track_in(1999, 1999, 2026, 2026)).startswith("2 positions")
    assert read_place.call_count == 4


def test_limits_and_the_sites_switch_hold_for_files_too(tracked, tmp_path, monkeypatch):
    monkeypatch.setattr(gpx, "MOST_POINTS", 1)
    with pytest.raises(Refusal, match="over 1 points"):
        imported(tracked.device, tmp_path, GPX.encode())
    positions.set_collected(False)
    with pytest.raises(Refusal, match="does not collect"):
        imported(tracked.device, tmp_path, GPX.encode())


@pytest.mark.parametrize("wrapping", ["<!-- {} -->", "<![CDATA[{}]]>", "<?note {} ?>"])
def test_what_only_looks_like_a_point_counts_for_no_limit(tracked, tmp_path, monkeypatch, wrapping):
    monkeypatch.setattr(gpx, "MOST_POINTS", 2)
    data = GPX.replace("Café", wrapping.format('<trkpt lat="1" lon="1">')).encode()
    assert imported(tracked.device, tmp_path, data).startswith("2 positions")
    monkeypatch.delattr(gpx, "_parser_that_fills")  # counting is enough for the rest
    with pytest.raises(Refusal, match="ends before its elements do"):
        imported(tracked.device, tmp_path, data.removesuffix(b"</gpx>\n"))
    monkeypatch.setattr(gpx, "MOST_POINTS", 1)
    with pytest.raises(Refusal, match="over 1 points"):
        imported(tracked.device, tmp_path, data)


def test_a_track_is_the_same_wherever_its_parts_end(tracked, tmp_path, monkeypatch):
    monkeypatch.setattr(gpx, "PART", 7)
    imported(tracked.device, tmp_path, GPX.encode())
    assert track(tracked) == TRACK


def test_points_without_times_are_counted_as_skipped(tracked, tmp_path):
    data = GPX.replace("<trkseg>", '<trkseg><trkpt lat="12" lon="77"/>').encode()
    outcome = imported(tracked.device, tmp_path, data)
    assert outcome.endswith("The time must be ISO 8601, or seconds or milliseconds since 1970. In all, 2 were skipped.")


def test_a_track_for_the_wrong_watch_can_be_removed(tracked, admin_client):
    address = reverse("device-import", args=[tracked.device.pk])
    admin_client.post(address, {"file": SimpleUploadedFile("track.gpx", GPX.encode())})
    read_waiting_files()
    assert "Remove the positions" in admin_client.get(address).text
    assert track(tracked) == TRACK
    admin_client.post(address, {"remove": FileImport.objects.get().pk})
    assert not Trail.objects.exists()
    deeds = AuditEntry.objects.filter(worker__assignments__device=tracked.device, action="edit").order_by("pk")
    assert [entry.note.detail.partition(" of ")[0] for entry in deeds] == ["Imported positions", "Removed positions"]


def test_a_damaged_file_gives_a_result_or_a_refusal(tracked, tmp_path):
    chance = random.Random(1)
    outcomes = set()
    for _ in range(int(os.environ.get("BROOMLINE_FUZZ_ROUNDS", 60))):
        damaged = bytearray(GPX.encode())
        place = chance.randrange(len(damaged))
        damaged[place : place + chance.randint(0, 3)] = chance.choice([b"", b"9" * 19, b"e9", b"<", b"\xff", b"&"])
        try:
            outcomes.add(imported(tracked.device, tmp_path, damaged)[0])
        except Refusal:
            outcomes.add("refused")
    assert outcomes == {"1", "2", "refused"}
