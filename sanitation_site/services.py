"""Runs the site's processes on one machine, starts again any that dies, and stops them all at the end."""

import ctypes
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

from core.errors import Refusal
from sanitation_site.start import prepare_site, start_django

log = logging.getLogger(__name__)  # unlike printing, it does not raise on a full disk

PROCESS = [sys.executable, "-P", "-m", "sanitation_site", "process"]
MOST_RECOGNITION_WORKERS = 4
TIME_TO_END_S = 4
PR_SET_PDEATHSIG = 1  # see prctl(2)

direct = build_opener(ProxyHandler({}))  # the site's own address is never behind the machine's HTTP proxy


class Services:
    def __init__(self, host: str, port: int) -> None:
        self.url = f"http://{'127.0.0.1' if host == '0.0.0.0' else host}:{port}"
        web = ["web", "--host", host, "--port", str(port)]
        recognition = [["recognition"]] * min(os.cpu_count() or 1, MOST_RECOGNITION_WORKERS)
        self.commands = [web, *recognition, ["training"], ["chores"], ["beat"]]  # the arguments of `broomline process`
        self.processes: list[subprocess.Popen[bytes]] = []  # in the same order

    def start(self) -> None:
        """Start every process, and wait until the web server listens."""
        self.processes.extend(map(_spawn, self.commands))
        web_server = self.processes[0]
        while not self._answers():
            if web_server.poll() is not None:
                raise Refusal("The web server did not start; the cause is above.")
            time.sleep(0.1)

    def revive(self) -> None:
        """Start again each process that has ended, once whatever it left behind is gone."""
        for index, process in enumerate(self.processes):
            if process.poll() is not None:
                log.warning("The %s process ended; starting it again.", self.commands[index][0])
                _signal_group(process, signal.SIGKILL)
                self.processes[index] = _spawn(self.commands[index])

    def stop(self) -> None:
        """End every process. Killing one that takes too long is safe: its lease runs out, and its work is redone."""
        for process in self.processes:
            _signal_group(process, signal.SIGTERM)
        deadline = time.monotonic() + TIME_TO_END_S
        for process in self.processes:
            with suppress(subprocess.TimeoutExpired):
                process.wait(deadline - time.monotonic())
            _signal_group(process, signal.SIGKILL)
            process.wait()

    def _answers(self) -> bool:
        try:
            direct.open(f"{self.url}/health/", timeout=5).close()
        except HTTPError:
            return True  # any answer shows that it listens
        except OSError:
            return False
        return True


def prepare_here() -> None:
    start_django()
    prepare_site()


def prepare_elsewhere() -> str:
    """Prepare the site in a process that ends, so that this one never holds Django. Gives what that printed."""
    done = subprocess.run([*PROCESS, "prepare"], stdout=subprocess.PIPE, text=True, preexec_fn=_end_with_parent)
    if done.returncode:
        raise SystemExit(1)  # it has said why
    return done.stdout


@contextmanager
def running_site(host: str, port: int, prepare: Callable[[], object] = prepare_here) -> Iterator[Services]:
    """Prepare the site and start everything. Ctrl-C, or being told to end, leaves the block quietly."""
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        raise Refusal(f"Cannot listen on {host}:{port}: {os.strerror(error.errno or 0)}. Try another --port.") from None
    services = Services(host, port)
    os.environ["BROOMLINE_URL"] = os.environ.get("BROOMLINE_URL") or services.url
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGALRM)
    for ending in endings:
        signal.signal(ending, signal.default_int_handler)
    sys.unraisablehook = _repeat_lost_interrupt
    try:
        prepare()
        services.start()
        with suppress(KeyboardInterrupt):
            yield services
    except KeyboardInterrupt:  # before the block began
        raise SystemExit from None
    finally:
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        services.stop()


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finaliser or a callback from C. If it was Ctrl-C, raise it again.

    An alarm does that a moment later, since a signal sent from here would be handled here, and dropped too.
    """
    if unraisable.exc_type is KeyboardInterrupt:
        signal.setitimer(signal.ITIMER_REAL, 0.05)
    else:
        sys.__unraisablehook__(unraisable)


def _spawn(arguments: list[str]) -> subprocess.Popen[bytes]:
    """Start a process in a group of its own, so that Ctrl-C reaches only this one, which then ends them in order.

    They share one session, since Linux weighs niceness only within a session.
    """
    command = [*PROCESS, *arguments]
    return subprocess.Popen(command, stdin=subprocess.DEVNULL, process_group=0, preexec_fn=_end_with_parent)


def _end_with_parent() -> None:
    if sys.platform == "linux":  # even if the parent is killed outright, nothing stays behind to hold the port
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)


def _signal_group(process: subprocess.Popen[bytes], number: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, number)
