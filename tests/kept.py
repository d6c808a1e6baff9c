"""Files that take seconds to make, and that every process of a run, and the next run, can share."""

import fcntl
import hashlib
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
KEPT_IN = ROOT / ".pytest_cache" / "kept"


def kept(extension, sources, make):
    """The file for today's dependencies, and today's files under the patterns in `sources`.

    The first process to ask calls `make` with a path, and the others wait.
    """
    paths = sorted(path for pattern in ("constraints.txt", *sources) for path in ROOT.glob(pattern))
    checksum = hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
    file = KEPT_IN / f"{checksum[:16]}.{extension}"
    KEPT_IN.mkdir(parents=True, exist_ok=True)
    with (KEPT_IN / f"{extension}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not file.exists():
            with tempfile.TemporaryDirectory(dir=KEPT_IN) as folder:
                make(Path(folder) / file.name)
                (Path(folder) / file.name).rename(file)
    return file
