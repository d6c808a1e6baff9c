import hashlib
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread

import pytest
from click.testing import CliRunner

from core.errors import Refusal
from recognition.learning import sanitation
from recognition.learning.datasets import load_dataset
from sanitation_site.cli import main


@pytest.fixture
def publish(tmp_path_factory, monkeypatch):
    """Serve a file of the described shape on loopback, and take its hash for the published one."""
    folder = tmp_path_factory.mktemp("served")
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()

        def publish(counts, values="0.1,-0.2,0.97"):
            rows = "".join(f"{values},{label.title()},7\r\n" * count + ",,,,\r\n" for label, count in counts.items())
            data = f"a,b,c,label,more\r\n{rows}".replace("Bweep", "Bsweep", 9).encode()
            (folder / "sanitation.csv").write_bytes(data)
            monkeypatch.setattr(
                sanitation, "GIT_BLOB_SHA1", hashlib.sha1(b"blob %d\0%b" % (len(data), data)).hexdigest()
            )
            return f"http://127.0.0.1:{server.server_port}/sanitation.csv"

        yield publish
        server.shutdown()


@pytest.mark.parametrize(("values", "one_in"), [("0.1,-0.2,0.97", 1), ("100,-200,970", 20)])
def test_the_download_is_a_dataset_in_either_unit(publish, tmp_path, monkeypatch, values, one_in):
    monkeypatch.setattr(sanitation, "SAMPLES", {label: count // one_in for label, count in sanitation.SAMPLES.items()})
    result = CliRunner().invoke(main, ["download", str(tmp_path), "--url", publish(sanitation.SAMPLES, values)])
    assert result.stdout == f"{tmp_path / 'sanitation.csv'}\n"
    [item] = load_dataset(tmp_path / "sanitation.csv")
    assert {activity: (end - start) // 40_000 for start, end, activity in item.labels} == sanitation.SAMPLES
    assert (item.person, item.recording.mg[0].tolist()) == (None, [100, -200, 970])


def test_the_hash_is_the_one_that_git_gives(monkeypatch):
    monkeypatch.setattr(sanitation, "GIT_BLOB_SHA1", "ce013625030ba8dba906f756967f9e9ca394464a")
    sanitation.check_hash(b"hello\n")
    with pytest.raises(Refusal, match="not the published file"):
        sanitation.check_hash(b"hello")


def test_a_failed_download_leaves_nothing_behind(publish, tmp_path, monkeypatch):
    url = publish({"bweep": 5})
    with pytest.raises(Refusal, match="5 samples of 'bweep', not 81,739"):
        sanitation.download(tmp_path, url)
    with pytest.raises(Refusal, match=r"Could not download .*404"):
        sanitation.download(tmp_path, url + ".gone")
    monkeypatch.setattr(sanitation, "GIT_BLOB_SHA1", "0" * 40)
    with pytest.raises(Refusal, match="not the published file"):
        sanitation.download(tmp_path, url)
    assert not list(tmp_path.iterdir())


def test_an_existing_file_is_not_overwritten(publish, tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(Refusal, match="already exists"):
        sanitation.download(tmp_path / "mine.csv", publish({}))
    assert (tmp_path / "mine.csv").read_text() == "mine"
