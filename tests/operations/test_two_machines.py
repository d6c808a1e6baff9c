"""A second set of processes, which shares only PostgreSQL, Redis and a bucket with the first."""

import json
from contextlib import ExitStack

from tests import databases
from tests.operations import servers
from tests.operations.conftest import ENROL, need
from tests.operations.stacks import Stack
from tests.operations.watches import CHUNKS, Watch
from tests.sites import eventually


def test_two_machines_give_the_timeline_that_one_does(postgres, s3, tmp_path, model_file):
    need("redis-server")
    (tmp_path / "model").write_bytes(model_file)
    with ExitStack() as cleanup:
        redis = cleanup.enter_context(servers.redis(tmp_path))
        shared = databases.new_postgresql(postgres, "two_machines") | s3.new_bucket("two-machines")
        shared |= {"REDIS_URL": f"redis://127.0.0.1:{redis.port}/0", "BROOMLINE_SECRET_KEY": "shared by both"}

        def start_machine(name, *processes):
            (tmp_path / name).mkdir()
            machine = Stack(tmp_path / name, **shared)
            machine.postgres = postgres
            machine.database = "two_machines"
            cleanup.callback(machine.stop)
            assert machine.broomline("process", "prepare").returncode == 0
            for process in processes:
                machine.start(["process", process, "--port", str(machine.port)])
            eventually(machine.health)
            return machine

        first = start_machine("first", "web", "recognition", "beat")
        first.token, session, keys = json.loads(first.python(ENROL.format(model=str(tmp_path / "model"))))
        alone = Watch(first, *keys[0])
        alone.send_all()
        first.expected = alone.finished_timeline()

        second = start_machine("second", "web", "recognition")
        watch = Watch(first, *keys[1])
        for number in range(CHUNKS):
            watch.stack = second if number % 2 == 0 else first
            assert watch.post(number).ok
        watch.assert_nothing_is_lost_or_doubled()
        assert (
            second.request("GET", "/system/", cookies={"sessionid": session}, allow_redirects=False).status_code == 200
        )
        assert not any(path.is_file() for machine in (first, second) for path in machine.data.rglob("*"))
