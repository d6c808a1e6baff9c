"""A whole site in processes of its own, as `broomline serve` or `broomline demo` runs it."""

import os
import secrets
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress

import psutil
import requests

BROOMLINE = [sys.executable, "-m", "sanitation_site"]


def free_port():
    """One that no outgoing connection can take before its server has started: the system gives those higher ones."""
    while True:
        port = secrets.choice(range(10_000, 32_768))
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def eventually(check, seconds=120):
    """Wait until `check` gives something true, and give that."""
    deadline = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < deadline, f"Still not true after {seconds} s"
        time.sleep(0.2)
    return found


class RunningSite:
    def __init__(self, folder, command, environment):
        port = free_port()
        self.folder = folder
        self.url = f"http://127.0.0.1:{port}"
        self.log = folder.with_suffix(".log")
        self.environment = os.environ | {"DJANGO_SETTINGS_MODULE": "sanitation_site.settings"}
        self.environment |= {"BROOMLINE_DATA": str(folder), **environment}
        with self.log.open("ab") as log:
            arguments = [*BROOMLINE, *command, "--port", str(port)]
            self.process = subprocess.Popen(arguments, env=self.environment, stdout=log, stderr=log)

    def answers(self):
        assert self.process.poll() is None, self.log.read_text()
        try:
            return requests.get(f"{self.url}/login/", timeout=30).ok
        except requests.ConnectionError:
            return False

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def python(self, code):
        """Run code against the site's database, and give what it printed."""
        script = f"from sanitation_site.start import start_django\nstart_django()\n{code}"
        done = subprocess.run([sys.executable, "-c", script], env=self.environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def sql(self, query):
        with closing(sqlite3.connect(self.folder / "broomline.sqlite3")) as database:
            return database.execute(query).fetchall()

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)


@contextmanager
def running(folder, *command, **environment):
    site = RunningSite(folder, command or ["serve"], environment)
    try:
        eventually(site.answers)
        yield site
    finally:
        site.stop()
        print(site.log.read_text(), file=sys.stderr)  # pytest shows it if the test failed


def run_every_task():
    """What the workers would do with one message to each task, in this process."""
    from sanitation_site.celery import app

    app.loader.import_default_modules()
    for task in app.tasks.values():
        if hasattr(task, "every_s"):
            task.run()
