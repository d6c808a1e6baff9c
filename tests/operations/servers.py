"""Private PostgreSQL, Redis, S3 and Caddy servers, each on free loopback ports and in a folder of its own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import psycopg

from tests.sites import eventually, free_port

ROOT = Path(__file__).parents[2]
PASSWORD = "p@ss/word of the test database"


def program(name):
    """Debian keeps PostgreSQL's server programs off PATH."""
    return shutil.which(name) or next(iter(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")), None)


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True


class Server:
    ending = signal.SIGKILL

    def __init__(self, folder, port, command, **options):
        self.folder = folder
        self.port = port
        self.command = [str(part) for part in command]
        self.options = options | {"cwd": folder}
        self.log = folder / f"{Path(self.command[0]).name}.log"

    def ready(self):
        return listens(self.port)

    def start(self):
        with self.log.open("ab") as log:
            self.process = subprocess.Popen(self.command, stdout=log, stderr=log, **self.options)
        eventually(lambda: self.process.poll() is not None or self.ready())
        assert self.process.poll() is None, self.log.read_text()

    def stop(self):
        self.process.send_signal(self.ending)
        self.process.wait(60)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()


class Postgres(Server):
    ending = signal.SIGQUIT  # as in a crash: connections are cut, and the next start recovers

    def connect(self, name):
        return psycopg.connect(self.url(name), password=PASSWORD, autocommit=True)

    def url(self, name):
        return f"postgres://broomline@127.0.0.1:{self.port}/{name}"

    def ready(self):
        with suppress(psycopg.OperationalError), self.connect("postgres"):
            return True

    def new_database(self, name):
        """The settings that point a site at it."""
        with self.connect("postgres") as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return {"DATABASE_URL": self.url(name), "PGPASSWORD": PASSWORD}

    def through_socket(self, name):
        """The settings that point a site at a database as docker-compose.yml does."""
        return {"DATABASE_URL": f"postgres://broomline@/{name}", "PGHOST": str(self.folder), "PGPORT": str(self.port)}


@contextmanager
def postgres(*options):
    user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory(prefix="broomline-postgres-") as name:
        folder = Path(name)
        port = free_port()
        (folder / "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        create = ["--pgdata=data", "--username=broomline", "--pwfile=password", "--auth=scram-sha-256", "--no-sync"]
        # It sorts and folds text by English rules, as Docker's image does.
        create += ["--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en-US"]
        subprocess.run([program("initdb"), *create], cwd=folder, user=user, check=True, capture_output=True)
        command = [program("postgres"), "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder, *options]
        with Postgres(folder, port, command, user=user) as server:
            yield server


def redis(folder):
    port = free_port()
    return Server(folder, port, ["redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""])


class Bucket(Server):
    """SeaweedFS. Its `environment` gives the client an address and keys, so that it looks nowhere else."""

    def __init__(self, folder):
        ports = set()
        while len(ports) < 8:
            ports.add(free_port())
        parts = [f"-{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = dict(zip(parts, ports, strict=True))
        command = ["weed", "server", "-s3", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-s3.ip.bind=127.0.0.1"]
        command += ["-master.telemetry=false", "-master.peers=none", "-master.volumeSizeLimitMB=64", "-volume.max=50"]
        command += ["-s3.port.iceberg=0", "-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"]
        self.environment = {
            "BROOMLINE_S3_URL": f"http://127.0.0.1:{ports['-s3.port']}",
            "AWS_ACCESS_KEY_ID": "dummy-key",
            "AWS_SECRET_ACCESS_KEY": "dummy-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        command += [f"{flag}={port}" for flag, port in ports.items()]
        super().__init__(folder, ports["-s3.port"], command, env={"PATH": os.environ["PATH"], **self.environment})

    def new_bucket(self, name):
        """The settings that point a site at it."""
        client = boto3.client(
            "s3",
            endpoint_url=self.environment["BROOMLINE_S3_URL"],
            region_name=self.environment["AWS_DEFAULT_REGION"],
            aws_access_key_id=self.environment["AWS_ACCESS_KEY_ID"],
            aws_secret_access_key=self.environment["AWS_SECRET_ACCESS_KEY"],
        )
        client.create_bucket(Bucket=name)
        for _ in range(2):  # for its first 15 s it holds back every write but the first, longer than the site waits
            client.put_object(Bucket=name, Key="probe", Body=b"ready?")
        client.delete_object(Bucket=name, Key="probe")
        return self.environment | {"BROOMLINE_S3_BUCKET": name}


def caddy(folder, port, web_port):
    """The real Caddyfile, kept to loopback and out of the machine's trusted certificates."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    environment |= {"BROOMLINE_HOST": f"localhost:{port}", "BROOMLINE_WEB": f"127.0.0.1:{web_port}"}
    adapt = ["caddy", "adapt", "--config", ROOT / "Caddyfile"]
    config = json.loads(subprocess.run(adapt, env=environment, check=True, capture_output=True).stdout)
    config["admin"] = {"disabled": True}
    config["apps"]["pki"] = {"certificate_authorities": {"local": {"install_trust": False}}}
    config["apps"]["tls"] = {"automation": {"policies": [{"issuers": [{"module": "internal"}]}]}}
    [site] = config["apps"]["http"]["servers"].values()
    site |= {"listen": [f"127.0.0.1:{port}"], "automatic_https": {"disable_redirects": True}, "protocols": ["h1", "h2"]}
    (folder / "caddy.json").write_text(json.dumps(config))
    server = Server(folder, port, ["caddy", "run", "--config", "caddy.json"], env=environment)
    server.certificate = str(folder / ".local/share/caddy/pki/authorities/local/root.crt")
    return server
