"""Drives the stand-in watch of watch.js, and plays Gadgetbridge between it and the site."""

import json
import subprocess
import time
from pathlib import Path
from unittest import mock

from django.utils import timezone

from core.clock import from_micros
from uploads.samples import device_samples

SITE = "https://testserver"  # Django's test client, so no request leaves the process
STAND_IN = Path(__file__).with_name("watch.js")


class Bangle:
    def __init__(self, node, client):
        self.process = subprocess.Popen([*node, STAND_IN], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.client = client
        self.received = ""  # over Bluetooth, and not yet read
        self.requests = []
        self.relay = self.deliver  # what the phone does with a request

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.communicate()

    def do(self, action, *values):
        print(json.dumps([action, *values]), file=self.process.stdin, flush=True)
        answer = json.loads(self.process.stdout.readline())
        self.received += answer["bluetooth"]
        return answer["value"]

    def set(self, **hardware):
        self.do("set", hardware)

    def swipe(self, direction):
        self.do("emit", "swipe", {"right": 1, "left": -1}[direction], 0)

    def hold_button(self, seconds):
        self.set(button=True)
        self.wait(seconds)
        self.set(button=False)
        self.wait(0.5)

    @property
    def phrases(self):
        return self.do("status")["phrases"]

    @property
    def batches(self):
        """The names of the files of samples."""
        return [name for name in self.do("files") if name.rpartition(".")[2].isdigit()]

    def wait(self, seconds):
        """Let the watch's time pass, while the phone relays each request that arrives whole."""
        left_ms = seconds * 1000
        while left_ms:
            left_ms = self.do("wait", left_ms)
            *lines, self.received = self.received.split("\r\n")
            for line in lines:
                if line.startswith('{"t":"http"') and line.endswith('}"}'):  # not one that was cut short
                    self.requests.append(json.loads(line))
                    self.relay(self.requests[-1])

    def ask_site(self, request):
        """What Gadgetbridge would tell the watch. It passes on only the body of a 2xx answer."""
        assert request["url"].startswith(SITE)
        headers = dict(request["headers"])
        content_type = headers.pop("Content-Type")
        now = from_micros(int(self.do("status")["now"] * 1000))
        with mock.patch.object(timezone, "now", return_value=now):  # the site lives on the simulated clock too
            answer = self.client.generic(
                request["method"].upper(), request["url"], request["body"], content_type, headers=headers
            )
        return {"resp": answer.text} if answer.status_code < 300 else {"err": "com.android.volley.ServerError"}

    def answer(self, request, **outcome):
        self.do("type", f"\x10GB({json.dumps({'t': 'http', 'id': request['id'], **outcome})})\n")

    def deliver(self, request):
        self.answer(request, **self.ask_site(request))


def samples_at_site(device):
    return device_samples(device.pk, time.time() - 86400, time.time() + 86400)
