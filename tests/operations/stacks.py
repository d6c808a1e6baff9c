"""The two ways to run, as real processes: `broomline serve`, and the services of docker-compose.yml."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing, contextmanager, suppress

import psutil
import requests
import yaml

from tests import databases
from tests.operations import servers
from tests.sites import BROOMLINE, eventually, free_port

COMPOSE = yaml.safe_load((servers.ROOT / "docker-compose.yml").read_text())["services"]
SITE_SETTINGS = ("BROOMLINE_", "DATABASE_URL", "REDIS_URL", "EMAIL_URL", "AWS_", "PG", "DJANGO_")


class Site:
    """A site's settings, and commands run with them."""

    def __init__(self, data, **environment):
        self.data = data
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(SITE_SETTINGS)}
        self.environment = inherited | {"BROOMLINE_DATA": str(data), **environment}

    def run(self, *command):
        return subprocess.run(command, env=self.environment, cwd=servers.ROOT, capture_output=True, text=True)

    def broomline(self, *arguments):
        return self.run(*BROOMLINE, *arguments)

    def python(self, code):
        done = self.run(sys.executable, "-c", f"from sanitation_site.start import start_django\nstart_django()\n{code}")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()


class Stack(Site):
    postgres = redis = proxy = None
    database = "broomline"  # its name in PostgreSQL
    certificate = True

    def __init__(self, folder, **environment):
        super().__init__(folder / "data", **environment)
        self.log = folder / "site.log"
        self.running = []
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    def start(self, arguments):
        with self.log.open("ab") as log:
            options = {"env": self.environment, "stdout": log, "stderr": log, "start_new_session": True}
            self.running.append(subprocess.Popen([*BROOMLINE, *arguments], **options))

    def restart_ended(self):
        """What Docker does for a container. `serve` must do it for its own processes."""
        for process in [process for process in self.running if process.poll() is not None]:
            assert "serve" not in process.args, self.log.read_text()
            self.running.remove(process)
            self.start(process.args[len(BROOMLINE) :])

    def processes(self, word=None):
        """Those with this word in their command: gunicorn, recognition, beat …"""
        found = []
        for started in self.running:
            with suppress(psutil.NoSuchProcess):
                top = psutil.Process(started.pid)
                found += [each for each in (top, *top.children(recursive=True)) if not word or word in each.cmdline()]
        return found

    def processes_and_servers(self):
        servers = [psutil.Process(server.process.pid) for server in (self.postgres, self.redis, self.proxy) if server]
        return self.processes() + [process for server in servers for process in (server, *server.children())]

    def memory_mb(self):
        """The proportional set size of everything, which counts shared pages once."""
        total = 0
        for process in self.processes_and_servers():
            with suppress(psutil.NoSuchProcess):
                total += process.memory_full_info().pss
        return total / 1e6

    def request(self, method, path, key=None, link=None, **options):
        headers = options.pop("headers", {}) | ({"Authorization": f"Bearer {key}"} if key else {})
        return (link or requests).request(
            method, self.url + path, headers=headers, verify=self.certificate, timeout=60, **options
        )

    def health(self):
        self.restart_ended()
        with suppress(requests.RequestException):
            return self.request("GET", "/health/").json()
        return {}

    def connect(self):
        if self.postgres:
            return self.postgres.connect(self.database)
        return sqlite3.connect(self.data / "broomline.sqlite3", timeout=30, isolation_level=None)

    def sql(self, query):
        with closing(self.connect()) as connection:
            return connection.execute(query).fetchall()

    def stop(self):
        processes = self.processes()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(signal.SIGKILL)
        for process in self.running:
            process.wait()


@contextmanager
def serve(folder, **environment):
    stack = Stack(folder, **environment)
    stack.start(["serve", "--port", str(stack.port)])
    try:
        eventually(stack.health)
        yield stack
    finally:
        stack.stop()


@contextmanager
def compose(folder, postgres, **environment):
    """Each service's own command. Only the addresses differ from the file's, since all share one host."""
    with ExitStack() as cleanup:
        stack = Stack(folder, **environment, **databases.new_postgresql(postgres, Stack.database))
        stack.environment |= postgres.through_socket(Stack.database)
        stack.postgres = postgres
        stack.redis = cleanup.enter_context(servers.redis(folder))
        stack.proxy = cleanup.enter_context(servers.caddy(folder, free_port(), stack.port))
        stack.url = f"https://localhost:{stack.proxy.port}"
        stack.certificate = stack.proxy.certificate
        stack.environment |= {"BROOMLINE_URL": stack.url, "REDIS_URL": f"redis://127.0.0.1:{stack.redis.port}/0"}
        stack.prepared = stack.broomline(*COMPOSE["prepare"]["command"])
        assert stack.prepared.returncode == 0, stack.prepared.stderr
        cleanup.callback(stack.stop)
        for name in ("web", "recognition", "recognition", "training", "chores", "beat"):
            here = {"0.0.0.0": "127.0.0.1", "/tmp/alive": str(folder / f"{name}-alive")}
            stack.start([*(here.get(word, word) for word in COMPOSE[name]["command"]), "--port", str(stack.port)])
        eventually(stack.health)
        yield stack
