import json
import subprocess
import sys
from contextlib import nullcontext

import pytest
import trustme
from kombu import Connection
from kombu.exceptions import OperationalError

from sanitation_site import environment
from sanitation_site.celery import broker
from sanitation_site.proxy import client_address
from tests.operations.conftest import need
from tests.operations.servers import ROOT, Server
from tests.operations.stacks import Site
from tests.sites import free_port

READERS = {
    "BROOMLINE_URL": environment.site_address,
    "DATABASE_URL": lambda: environment.database(ROOT),
    "REDIS_URL": environment.redis_url,
    "EMAIL_URL": environment.email,
    "BROOMLINE_FROM_EMAIL": environment.sender,
    "BROOMLINE_MAP_TILES": environment.map_tiles,
    "BROOMLINE_LEASE_S": lambda: environment.seconds("BROOMLINE_LEASE_S", 30),
}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BROOMLINE_URL", "broomline.example.net"),
        ("BROOMLINE_URL", "https://example.net/broomline"),
        ("BROOMLINE_URL", "https://example.net:port"),
        ("BROOMLINE_URL", "https://"),
        ("DATABASE_URL", "mysql://user:secret@host/name"),
        ("DATABASE_URL", "postgres://user:secret/word@host/name"),
        ("DATABASE_URL", "postgres://user:secret@host"),
        ("REDIS_URL", "localhost:6379"),
        ("EMAIL_URL", "mail.example.net"),
        ("BROOMLINE_FROM_EMAIL", "Street cleaning"),
        ("BROOMLINE_MAP_TILES", "tiles.example.net/{z}/{x}/{y}.png"),
        ("BROOMLINE_MAP_TILES", "https://tiles.example.net/?key=secret"),
        ("BROOMLINE_MAP_TILES", "https://tiles.example.net/{z}/{x}/{y}.png?key={key}"),
        ("BROOMLINE_LEASE_S", "half a minute"),
    ],
)
def test_a_wrong_setting_gives_one_line_that_names_it_and_shows_no_password(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit, match=rf"\AError: {name} must [^\n]+\Z") as refusal:
        READERS[name]()
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("BROOMLINE_FROM_EMAIL", "streets@example.net"),
        ("BROOMLINE_FROM_EMAIL", "环卫 <streets@example.net>"),
        ("BROOMLINE_MAP_TILES", "https://tiles.example.net/{z}/{x}/{y}.png"),
        ("BROOMLINE_MAP_TILES", "http://{s}.example.net:8080/{z}/{x}/{-y}{r}.png?key=secret"),
    ],
)
def test_a_sound_setting_is_taken_as_typed(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    assert READERS[name]() == value


@pytest.mark.parametrize("name", READERS)
def test_an_empty_setting_is_unset(monkeypatch, name):
    monkeypatch.delenv(name, raising=False)
    default = READERS[name]()
    monkeypatch.setenv(name, " ")
    assert READERS[name]() == default


def test_an_address_as_typed_gives_the_origin_that_browsers_send(monkeypatch):
    monkeypatch.setenv("BROOMLINE_URL", " HTTPS://Broomline.Example.org/ ")
    assert environment.site_address().geturl() == "https://broomline.example.org"


def test_a_database_that_does_not_answer_gives_one_line(tmp_path):
    site = Site(tmp_path, DATABASE_URL=f"postgres://user@127.0.0.1:{free_port()}/name")
    [line] = site.broomline("serve", "--port", str(free_port())).stderr.splitlines()
    assert line.endswith("Check DATABASE_URL, and that PostgreSQL runs.")


def test_a_data_folder_that_cannot_be_made_gives_one_line(tmp_path):
    (tmp_path / "file").touch()
    [line] = Site(tmp_path / "file").broomline("process", "prepare").stderr.splitlines()
    assert "Set BROOMLINE_DATA" in line


def test_the_deployment_checks_are_clean_with_production_settings(tmp_path):
    site = Site(tmp_path, BROOMLINE_URL="https://broomline.example.org")
    done = site.run(sys.executable, "manage.py", "check", "--deploy", "--fail-level=WARNING")
    assert done.returncode == 0, done.stderr


def test_the_web_servers_log_hides_a_key_in_an_address(tmp_path):
    logged = "logging.getLogger('gunicorn.error').error('Error handling request %s', '/push/?token=Se-cr_et1&a=1')"
    done = Site(tmp_path).run(sys.executable, "-c", f"import logging, manage; manage.start_django(); {logged}")
    assert done.stderr.endswith("Error handling request /push/?token=HIDDEN&a=1\n")


@pytest.mark.parametrize(
    ("behind_proxy", "peer", "forwarded", "client"),
    [
        (True, "127.0.0.1", "127.0.0.7, 127.0.0.9", "127.0.0.9"),
        (True, "127.0.0.1", "nonsense", "127.0.0.1"),
        (False, "127.0.0.1", "127.0.0.9", "127.0.0.1"),
    ],
)
def test_only_a_proxy_may_say_who_its_client_is(rf, settings, behind_proxy, peer, forwarded, client):
    settings.SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https") if behind_proxy else None
    assert client_address(rf.get("/", REMOTE_ADDR=peer, HTTP_X_FORWARDED_FOR=forwarded)) == client


def compose_config(tmp_path, settings):
    need("docker-compose")
    (tmp_path / ".env").write_text(settings)
    command = ["docker-compose", "--env-file", tmp_path / ".env", "config", "--format=json"]
    return subprocess.run(command, cwd=ROOT, env=Site(tmp_path).environment, capture_output=True, text=True)


def test_the_compose_file_is_valid_and_opens_only_the_proxy(tmp_path):
    done = compose_config(tmp_path, "BROOMLINE_HOST=example.org\nPOSTGRES_PASSWORD=word\nBROOMLINE_METRICS_TOKEN=token")
    assert (done.returncode, done.stderr) == (0, "")
    services = json.loads(done.stdout)["services"]
    assert [name for name, service in services.items() if "ports" in service] == ["proxy"]
    assert [name for name, service in services.items() if "healthcheck" not in service] == ["prepare"]
    assert services["web"]["environment"]["BROOMLINE_METRICS_TOKEN"] == "token"
    mounts = {
        name: {volume["target"]: volume["source"] for volume in service.get("volumes", [])}
        for name, service in services.items()
    }
    for name, service in services.items():
        if "build" in service:
            assert mounts[name][service["environment"]["PGHOST"]] == mounts["postgres"]["/var/run/postgresql"]


def test_the_compose_file_has_no_default_password(tmp_path):
    done = compose_config(tmp_path, "BROOMLINE_HOST=example.org")
    assert done.returncode
    assert "put a long random password in .env" in done.stderr


@pytest.mark.parametrize(
    ("certified_name", "trusted"), [("127.0.0.1", False), ("another.test", True), ("127.0.0.1", True)]
)
def test_redis_must_show_a_trusted_certificate_for_its_name(settings, tmp_path, certified_name, trusted):
    need("redis-server")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    authority.issue_cert(certified_name).private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", 0, "--tls-port", port, "--tls-auth-clients", "no"]
    command += ["--tls-cert-file", "server.pem", "--tls-key-file", "server.pem", "--save", ""]
    settings.REDIS_URL = f"rediss://127.0.0.1:{port}/0"
    if trusted:
        settings.REDIS_URL += f"?ssl_ca_certs={tmp_path / 'authority.pem'}"

    sound = trusted and certified_name == "127.0.0.1"
    outcome = nullcontext() if sound else pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED")
    with Server(tmp_path, port, command), Connection(broker()["broker_url"]) as connection, outcome:
        assert connection.ensure_connection(max_retries=0).connected
