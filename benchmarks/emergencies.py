"""False checks in ordinary recordings, and how fast a call for help gets out of a loaded site.

    python -m benchmarks.emergencies checks DATA
    python -m benchmarks.emergencies calls DATASET [--watches 10000] [--stack serve|compose] [--model FILE]

DATA holds datasets, each with train/ and test/. Nobody falls in them.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import click
import numpy as np
import orjson

from benchmarks import load
from benchmarks.load_traffic import Traffic
from recognition.learning.datasets import load_dataset
from recognition.signal import impacts
from recognition.signal.recording import MICROS
from tests.receivers import receiver

CALLS_A_SECOND = 5
PATIENCE_S = 30
ERASED_WORKERS = 3  # one process does these first, and then the training
ERASURES_DONE = "SELECT count(*) FROM rights_erasure WHERE finished IS NOT NULL"
PREPARE = """
from benchmarks.emergencies import prepare
prepare({url!r}, {dataset!r}, {watches})
"""


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def checks(data: Path) -> None:
    """Count what the rule for "Check on this worker" finds in each dataset."""
    print(f"{'':16}{'hours':>8}{'hard seconds':>14}{'checks':>8}")
    for dataset in sorted(folder.parent for folder in data.glob("*/train")):
        recordings = [item.recording for part in ("train", "test") for item in load_dataset(dataset / part)]
        hours = sum(len(np.unique(each.times // MICROS)) for each in recordings) / 3600
        hard = sum(len(impacts.hard_seconds(each)) for each in recordings)
        found = sum(len(impacts.impacts_before_stillness(each)) for each in recordings)
        print(f"{dataset.name:16}{hours:8.1f}{hard:14,}{found:8}")


@main.command()
@click.argument("dataset", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--watches", default=10_000, show_default=True, type=click.IntRange(500, 50_000))
@click.option("--seconds", default=40, show_default=True, type=click.IntRange(5, 80))
@click.option("--stack", "names", multiple=True, default=load.STACKS, type=click.Choice(load.STACKS))
@click.option("--model", type=click.Path(exists=True, path_type=Path), help="By default, one is trained on train/.")
def calls(dataset: Path, watches: int, seconds: int, names: list[str], model: Path | None) -> None:
    """Time calls for help from the request to a webhook, beside live uploads, a backlog, erasures and a training."""
    for name in names:
        with load.loaded_site(name, dataset, watches, model) as traffic, receiver() as server:
            traffic.warm_up()
            url = f"http://{server.host}/200"
            traffic.stack.python(PREPARE.format(url=url, dataset=str(dataset / "train"), watches=watches))
            with ThreadPoolExecutor(32) as pool:
                erased_before = traffic.stack.sql(ERASURES_DONE)[0][0]
                pool.submit(traffic.live_beside_backlog, seconds)
                began = time.monotonic()
                sent = {}
                answers = []
                for number in range(1, seconds * CALLS_A_SECOND + 1):
                    time.sleep(max(began + number / CALLS_A_SECOND - time.monotonic(), 0))
                    sent[number] = time.monotonic()
                    answers.append(pool.submit(_call, traffic, number))
                erased = traffic.stack.sql(ERASURES_DONE)[0][0] - erased_before
                busy = traffic.stack.sql("SELECT count(*) FROM training_run WHERE claim IS NOT NULL")[0][0]
            waits = _waits(traffic, server.requests, sent)
        median, most = np.percentile(waits, [50, 99], method="higher")
        print(f"{name}, {watches:,} watches: 99% of {len(waits)} calls within {most:.2f} s, half within {median:.2f} s")
        print(f"  The slowest answer to the caller: {max(answer.result() for answer in answers):.2f} s")
        print(f"  Erasures finished during the calls: {erased}. Trainings under way at the last call: {busy}")


def prepare(url: str, dataset: str, watches: int) -> None:
    """Runs inside the site: adds the webhook, and starts the erasures and the training."""
    from django.contrib.auth.models import User
    from django.core.files import File
    from django.db import transaction

    from core.models import Channel
    from core.outbox.transports.webhook import new_signing_secret
    from fleet.models import Worker
    from rights import erasure
    from training import runs
    from training.models import Run

    webhook = Channel(transport=Channel.Transport.WEBHOOK, least_severity=Channel.Wanted.EMERGENCIES)
    webhook.secrets = {"url": url, "signing_secret": new_signing_secret()}
    webhook.save()
    admin = User.objects.create_superuser("benchmark")
    for path in sorted(Path(dataset).iterdir()):
        with path.open("rb") as file:
            runs.start(Run.Kind.IMPORT, path.name, file=File(file, path.name))
    while Run.objects.pending().exists():
        time.sleep(0.5)
    plans = [erasure.plan(worker) for worker in Worker.objects.filter(pk__gt=watches - ERASED_WORKERS, pk__lte=watches)]
    with transaction.atomic():  # so that none is over before the calls begin
        for plan in plans:
            erasure.request(admin, plan)
        runs.start(Run.Kind.TRAIN, "Benchmark", options={"recipe": "default"})


def _call(traffic: Traffic, watch: int) -> float:
    """Call for help, and give the seconds until the site answered."""
    event = {"kind": "sos", "time": datetime.now(UTC).isoformat()}
    began = time.monotonic()
    traffic.post(watch, "events/", orjson.dumps(event))
    return time.monotonic() - began


def _waits(traffic: Traffic, requests: list, sent: dict[int, float]) -> list[float]:
    """For each call, the seconds until its webhook came. One that never came waited for ever."""
    deadline = time.monotonic() + PATIENCE_S
    while len(requests) < len(sent) and time.monotonic() < deadline:
        time.sleep(0.2)
    watch_of = dict(traffic.stack.sql("SELECT id, device_id FROM timelines_alert WHERE kind = 'sos'"))
    came = {watch_of[alert["id"]]: each.at for each in requests for alert in orjson.loads(each.body)["data"]["alerts"]}
    return [came.get(watch, np.inf) - at for watch, at in sent.items()]


if __name__ == "__main__":
    main()
