"""Faults and backups, with real processes. After each fault the timeline must equal an undisturbed watch's."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from urllib.error import HTTPError
from urllib.request import Request

import numpy as np
import psutil
import pytest
import redis
import requests

from core.storage import RESERVE_BYTES
from sanitation_site.services import direct
from tests.conftest import needed
from tests.operations.stacks import Site
from tests.receivers import receiver
from tests.sites import eventually
from tests.uploads.test_sensor_logger import PUSH, WALK, message
from uploads import codec

compose_only = pytest.mark.parametrize("stack", ["compose"], indirect=True)
serve_only = pytest.mark.parametrize("stack", ["serve"], indirect=True)
CONTENTS = "from tests.operations.contents import print_contents; print_contents()"


def at_once(check):
    deadline = time.monotonic() + 120
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def kill(processes):
    assert processes
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def test_killing_the_web_server_and_the_workers_in_mid_work_loses_nothing(stack, watch):
    web = stack.processes("gunicorn")
    workers = stack.processes("recognition")
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(watch.send_all)
        at_once(lambda: len(watch.acknowledged) >= 2)
        kill(web)
        assert not sending.done()
        eventually(stack.health)
        while True:  # until they die with work in hand
            at_once(lambda: watch.claimed_blocks() or (sending.done() and make_stale(watch)))
            kill(workers)
            eventually(lambda: not any(worker.is_running() and worker.status() != "zombie" for worker in workers))  # noqa: B023
            if watch.claimed_blocks():
                break
            workers = eventually(lambda: stack.restart_ended() or stack.processes("recognition"))
    watch.assert_nothing_is_lost_or_doubled()


def make_stale(watch):
    done = f"device_id = {watch.device_id} AND due IS NULL"
    watch.stack.sql(f"UPDATE timelines_block SET due = '2020-01-01 00:00:00' WHERE {done} RETURNING id")


POINT_ADMIN_AT = """
from django.contrib.auth.models import User
from core.models import Channel
admin = User.objects.get(username="admin")
channel = Channel.objects.filter(user=admin).first() or Channel(user=admin, transport="apprise", least_severity=3)
channel.secrets = {{"url": "json://{}"}}
channel.save()
"""


@compose_only
def test_killing_any_process_or_the_broker_delays_an_emergency_but_never_loses_it(stack, watch):
    def calls(path):
        stack.restart_ended()
        return [request for request in server.requests if request.path == path and b"Call for help" in request.body]

    with receiver() as server:
        stack.python(POINT_ADMIN_AT.format(f"{server.host}/hang"))
        stack.redis.stop()
        try:
            kill(stack.processes("chores"))  # before the message is queued
            sos = {"kind": "sos", "time": "2020-01-01T00:00:00Z"}
            assert stack.request("POST", "/api/v1/events/", watch.key, json=sos).ok
            kill(stack.processes("gunicorn"))  # just after the answer
            eventually(lambda: calls("/hang"))
            stack.python(POINT_ADMIN_AT.format(f"{server.host}/200"))
            kill(stack.processes("chores"))  # in mid-delivery
            eventually(lambda: calls("/200"))  # with the broker still down
            kill(stack.processes("recognition") + stack.processes("beat"))
            stack.sql("UPDATE timelines_emergency SET due = '2020-01-01' RETURNING id")
        finally:
            stack.redis.start()
        eventually(lambda: len(calls("/200")) > 1)  # the reminder
        stack.sql("UPDATE timelines_alert SET closed = opened RETURNING id")
    eventually(stack.health)


@serve_only
def test_lost_and_half_written_messages_cost_only_time(stack, watch):
    workers = stack.processes("recognition")
    broker = stack.data / "broker"
    stack.sql("UPDATE core_wakeup SET sent = '2999-01-01 00:00:00'")  # as if a message were on its way
    shutil.rmtree(broker, ignore_errors=True)
    broker.mkdir(exist_ok=True)
    (broker / "0_empty.recognition.msg").touch()
    (broker / "0_half.recognition.msg").write_text('{"body": "W1td')
    watch.send_all()
    watch.assert_nothing_is_lost_or_doubled()
    assert stack.processes("recognition") == workers


@compose_only
def test_a_frozen_flushed_or_stopped_redis_holds_up_no_upload(stack, watch):
    def upload_while_a_wakeup_is_due(number):
        stack.sql("UPDATE core_wakeup SET sent = '2020-01-01' RETURNING task")
        assert watch.post(number).ok

    workers = stack.processes("recognition")
    stack.redis.process.send_signal(signal.SIGSTOP)
    try:
        upload_while_a_wakeup_is_due(0)
    finally:
        stack.redis.process.send_signal(signal.SIGCONT)
    upload_while_a_wakeup_is_due(1)
    redis.Redis("127.0.0.1", stack.redis.port).flushall()
    watch.finished_timeline()
    stack.redis.stop()
    try:
        upload_while_a_wakeup_is_due(2)
        watch.send_all()
    finally:
        stack.redis.start()
    watch.assert_nothing_is_lost_or_doubled()
    assert stack.processes("recognition") == workers


@compose_only
def test_every_process_outlives_a_crash_of_postgresql(stack, watch):
    processes = stack.processes()
    assert all(watch.post(number).ok for number in range(4))
    stack.postgres.stop()
    try:
        refused = watch.post(4)
        assert (refused.status_code, refused.json()["retry"]) == (503, True)
        assert stack.request("GET", "/health/").status_code == 503
    finally:
        stack.postgres.start()
    watch.send_all()
    watch.assert_nothing_is_lost_or_doubled()
    assert stack.processes() == processes


def test_a_full_disk_refuses_uploads_until_there_is_room(stack, watch):
    needed(os.path.ismount(stack.data), "Only root can mount the small disk that this test fills")
    assert all(watch.post(number).ok for number in range(4))
    ballast = stack.data / "ballast"
    admin = {"cookies": {"sessionid": stack.session}}
    try:
        with ballast.open("wb") as file:  # what is left is kept for the database
            os.posix_fallocate(file.fileno(), 0, shutil.disk_usage(stack.data).free - RESERVE_BYTES // 2)
        assert watch.post(4).status_code == 503
        assert "The disk is full." in stack.request("GET", "/system/", **admin).text
        assert stack.request("POST", "/api/v1/events/", watch.key, json={"kind": "sos"}).status_code == 201

        with ballast.open("wb", buffering=0) as file, pytest.raises(OSError, match="No space left"):
            any(file.write(bytes(2**20)) < 0 for _ in range(1000))
        refused = watch.post(4)
        assert (refused.status_code, refused.json()["retry"]) == (503, True)
        assert stack.request("GET", "/health/").status_code == 503
        for path in ["/", f"/workers/{watch.staff_number}/", "/system/"] * 10:
            page = stack.request("GET", path, **admin)
            assert page.ok or (page.status_code == 503 and "disk is full" in page.text)
        time.sleep(2)  # the workers meet the full disk too
    finally:
        ballast.unlink()
    watch.send_all()
    watch.assert_nothing_is_lost_or_doubled()
    assert len(list((stack.data / "files/samples" / str(watch.device_id)).iterdir())) == len(watch.acknowledged)


def test_files_that_are_moved_away_are_an_outage_and_are_not_made_anew(stack, watch):
    files = stack.data / "files"
    assert all(watch.post(number).ok for number in range(4))
    files.rename(stack.data / "moved")
    try:
        for as_an_empty_mount_point in (False, True):
            if as_an_empty_mount_point:
                files.mkdir()
            make_stale(watch)
            refused = watch.post(4)
            assert (refused.status_code, refused.json()["retry"]) == (503, True)
            assert stack.request("GET", "/health/").status_code == 503
            assert files.exists() == as_an_empty_mount_point
        assert "The files of this site's database are not in" in stack.broomline("process", "prepare").stderr
        files.rmdir()
    finally:
        (stack.data / "moved").rename(files)
    watch.send_all()
    watch.assert_nothing_is_lost_or_doubled()
    assert stack.sql("SELECT name FROM core_loss") == []


def test_phones_that_stream_at_once_each_get_their_own_answer_and_keep_their_own_samples(stack, watch):
    def push(key, content):
        body = json.dumps(content).encode()
        answer = stack.request("POST", PUSH, key, data=iter([body[:100], body[100:]]))  # chunked
        return answer.json() if answer.ok else answer.status_code

    other = stack.watches.pop()
    short = message(0)
    del short["payload"][10:]
    sent = [(other.key, short), (other.key, {"payload": [{"name": "accelerometer"}]}), ("wrong", short)]
    sent += [(watch.key, message(second)) for second in range(30)]
    with ThreadPoolExecutor(len(sent)) as phones:
        answers = list(phones.map(lambda each: push(*each), sent))
    assert answers == [{"samples": 10}, 499, 401] + [{"samples": 25}] * 30

    # Taken out, or they would be gathered in the middle of a later test.
    rows = stack.sql("DELETE FROM uploads_fragment RETURNING device_id, data")
    for device_id, expected in [(watch.device_id, WALK.mg), (other.device_id, WALK.mg[:10])]:
        pieces = [codec.decode(data) for owner, data in rows if owner == device_id]
        pieces.sort(key=lambda piece: piece.times[0])
        assert np.array_equal(np.concatenate([piece.mg for piece in pieces]), expected)


def connect(stack, sent):
    link = socket.create_connection(("127.0.0.1", stack.port), timeout=60)
    link.sendall(sent)
    return link


@serve_only
def test_idle_stalled_and_slow_clients_hold_up_nobody(stack, watch):
    upload = f"POST /api/v1/uploads/ HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {watch.key}\r\n"
    upload += "Content-Type: application/json\r\n"
    beginnings = [
        "",
        "GET /login/ HTTP/1.1\r\nHo",
        upload + "Transfer-Encoding: chunked\r\n\r\n9\r\nhalf",
        "GET /static/plotly/plotly.min.js HTTP/1.1\r\nHost: localhost\r\n\r\n",  # and never reads
        "GET /login/ HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n",  # and never hangs up
        upload + "Content-Length: 9\r\n\r\nhalf",
    ]
    with ExitStack() as links:
        for sent in beginnings * 50:
            stalled = links.enter_context(connect(stack, sent.encode()))
        assert stack.request("GET", "/login/").ok
        assert stack.request("GET", "/static/broomline/site.css").ok
        watch.send_all()
        stalled.shutdown(socket.SHUT_WR)
        assert stalled.recv(100).startswith(b"HTTP/1.1 408")
    watch.assert_nothing_is_lost_or_doubled()


@serve_only
def test_a_client_that_sends_all_before_it_listens_gets_its_refusal(stack):
    def status(path, key, body):
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        with pytest.raises(HTTPError) as refusal:
            direct.open(Request(stack.url + path, body, headers), timeout=60)
        return refusal.value.code

    key = stack.watches[0].key
    megabyte = b" " * 2**20
    assert status("/api/v1/uploads/", "wrong", megabyte * 20) == 401
    assert status("/api/v1/uploads/", "wrong", megabyte * 40) == 401
    assert status("/api/v1/uploads/", key, megabyte * 200) == 413
    assert status("/api/v1/uploads/", key, iter([megabyte] * 40)) == 413  # chunked
    assert status("/login/", key, megabyte * 40) == 413

    set_allowance = f"UPDATE fleet_device SET allowance_used_until = {{}} WHERE id = {stack.watches[0].device_id}"
    stack.sql(set_allowance.format("'2999-01-01 00:00:00'"))
    assert status("/api/v1/uploads/", key, megabyte * 20) == 429
    stack.sql(set_allowance.format("NULL"))


def test_a_site_restored_from_a_backup_taken_under_load_is_whole(stack, watch, tmp_path, request):
    """The large site goes from a disk into a bucket, and is backed up from there again."""
    with ThreadPoolExecutor() as pool:
        taking = pool.submit(stack.broomline, "backup", tmp_path / "backup")
        eventually(lambda: (tmp_path / "backup").exists() or taking.done())
        watch.send_all()
    assert taking.result().returncode == 0, taking.result().stderr
    watch.finished_timeline()
    assert stack.broomline("backup", "--update", tmp_path / "backup").returncode == 0

    elsewhere = {}
    if stack.postgres:
        elsewhere = stack.postgres.new_database("restored") | request.getfixturevalue("s3").new_bucket("restored")
    restored = Site(tmp_path / "restored", **elsewhere)
    done = restored.broomline("restore", tmp_path / "backup")
    assert done.returncode == 0, done.stderr
    contents = json.loads(stack.python(CONTENTS))
    assert json.loads(restored.python(CONTENTS)) == contents
    assert contents["samples"][str(watch.device_id)]
    assert "The database is in use" in restored.broomline("restore", tmp_path / "backup").stderr

    if stack.postgres:
        assert restored.broomline("backup", tmp_path / "from the bucket").returncode == 0
        subprocess.run(["diff", "-r", tmp_path / "backup/files", tmp_path / "from the bucket/files"], check=True)


def test_every_part_reports_that_it_is_alive(stack):
    eventually(lambda: stack.health() == {"database": True, "disk": True, "workers": True})


@compose_only
def test_the_first_admin_is_shown_in_and_the_containers_checks_pass(stack):
    assert re.fullmatch(rf"Create the first admin at {stack.url}/welcome/\w+/\n", stack.prepared.stdout)
    assert all((stack.log.parent / f"{name}-alive").exists() for name in ("recognition", "training", "chores", "beat"))
    assert requests.get(f"http://127.0.0.1:{stack.port}/health/", allow_redirects=False).status_code == 200


@compose_only
def test_failed_logins_count_against_the_address_that_the_proxy_saw(stack):
    def fail_login(url, username, **headers):
        cookie = "a" * 32
        form = {"username": username, "password": "wrong", "csrfmiddlewaretoken": cookie}
        options = {"cookies": {"csrftoken": cookie}, "verify": stack.certificate, "allow_redirects": False}
        return requests.post(f"{url}/login/", form, headers={"Origin": stack.url, **headers}, **options).status_code

    def locks(url, username, addresses):
        statuses = [
            fail_login(url, username, **{"X-Forwarded-For": a, "X-Forwarded-Proto": "https"}) for a in addresses
        ]
        return statuses[-1] == 429

    behind_the_proxy = f"http://127.0.0.1:{stack.port}"
    assert locks(behind_the_proxy, "as the proxy", ["127.0.0.9"] * 10)
    assert not locks(behind_the_proxy, "as the proxy", ["127.0.0.8"])
    assert locks(stack.url, "through the proxy", [f"127.0.0.{number}" for number in range(10, 20)])


@compose_only
def test_a_key_in_the_address_reaches_no_log(stack, watch):
    kill(stack.processes("gunicorn"))
    assert stack.request("POST", f"/api/v1/sensor-logger/?token={watch.key}", json={}).status_code == 502
    eventually(lambda: "sensor-logger/?token=HIDDEN" in stack.proxy.log.read_text())
    eventually(stack.health)
    assert watch.key not in stack.proxy.log.read_text() + stack.log.read_text()
