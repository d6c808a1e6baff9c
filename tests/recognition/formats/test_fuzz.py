"""BROOMLINE_FUZZ_ROUNDS makes the run longer."""

import gzip
import json
import os
import random

import numpy as np
import pytest

from core.errors import Refusal
from tests.recognition.formats.test_sensor_logger import wrist
from tests.recognition.formats.test_tables import AS_SAVED
from tests.recognition.formats.writers import WRITERS, gt3x_of, gt3x_records, swinging, written, zipped

ROUNDS = int(os.environ.get("BROOMLINE_FUZZ_ROUNDS", "25"))
SAMPLES = swinging(6)
TOKENS = [
    *b', ; " \n \r \t - . : / 0 1e308 -1e308 nan inf 99999999999999999999 \0 \xff \xc2\xb2 x [ null'.split(b" "),
    b" ",
]
EVENTS = b'"event";"experiment time";"system time"\n"START";0;1.78E9\n"START";2;1.79E9\n'


def damaged(data, dice):
    data = bytearray(data)
    for _ in range(dice.choice([1, 1, 2, 8])):
        at = dice.randrange(1 + min(len(data), dice.choice([100, 500, 2000, 10**9])))
        at = len(data) - at if dice.random() < 0.2 else at
        new = dice.choice([dice.choice(TOKENS), dice.choice(TOKENS), dice.randbytes(1), b"", data[at // 2 :][:60]])
        data[at : at + dice.choice([0, 1, len(new), len(new), 30, 10**9])] = new
    return bytes(data)


def direct(*files):
    return lambda dice: damaged(dice.choice(files), dice)


LOG, PHYPHOX = b"".join(gt3x_records([SAMPLES], 0)), written("phyphox", *SAMPLES)
MAKERS = {name: direct(written(name, *SAMPLES)) for name in WRITERS} | {
    "tables": direct(*(table.encode() for table in AS_SAVED.values())),
    "gzip": direct(gzip.compress(PHYPHOX, mtime=0)),
    "push": direct(json.dumps({"payload": [wrist(number) for number in range(9)]}).encode()),
    "gt3x log": lambda dice: gt3x_of(damaged(LOG, dice)),
    "gt3x info": lambda dice: zipped(
        {"info.txt": damaged(b"Sample Rate: 100\nAcceleration Scale: 256\nTimeZone: 01:00:00", dice), "log.bin": LOG}
    ),
    "phyphox events": lambda dice: zipped({"Raw Data.csv": PHYPHOX, "meta/time.csv": damaged(EVENTS, dice)}),
}


def outcome(read, content, options):
    try:
        return read(content, **options)
    except Refusal as refusal:
        return str(refusal)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", MAKERS)
def test_a_damaged_file_gives_a_sound_recording_or_a_one_line_refusal(read, capfd, name):
    for number in range(ROUNDS * (10 if name == "tables" else 1)):
        dice = random.Random(f"{name} {number}")
        result = outcome(read, MAKERS[name](dice), dice.choice([{}, {"timezone": "Europe/Berlin", "rate_hz": 25}]))
        if isinstance(result, str):
            assert len(result.splitlines()) == 1
            continue
        times, mg = result.recording.times, result.recording.mg
        assert (times.dtype, mg.dtype, mg.shape) == (np.int64, np.int16, (len(times), 3))
        assert (np.diff(times) > 0).all()
        assert (result.start is None) == (result.clock == "none")
    assert not capfd.readouterr().err
