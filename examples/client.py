"""A watch's side of the API, using only the standard library: buffer on disk, send, and retry.

python examples/client.py URL KEY RATE_HZ < samples.csv      # rows of x,y,z in g, with no header, ending now
"""

import gzip
import json
import sys
import time
from datetime import UTC, datetime, timedelta
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen
from uuid import uuid4

OUTBOX = Path("outbox")
CHUNK_S = 300


def buffer(session: str, start: datetime, rate_hz: float, samples: list[list[float]]) -> None:
    """Write a chunk to disk, where it stays until the site has acknowledged it."""
    chunk = {"session": session, "start": start.isoformat(), "rate_hz": rate_hz, "unit": "g", "samples": samples}
    draft = OUTBOX / f"{start.timestamp():.3f}.draft"
    draft.write_text(json.dumps(chunk))
    draft.replace(draft.with_suffix(".json"))


def send(url: str, key: str, path: Path) -> bool:
    """Send a chunk, and say whether it is dealt with. If in doubt, send again: a repeat is stored once."""
    body = json.loads(path.read_text()) | {"sent": datetime.now(UTC).isoformat()}
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json", "Content-Encoding": "gzip"}
    request = Request(f"{url}/api/v1/uploads/", gzip.compress(json.dumps(body).encode()), headers)
    try:
        urlopen(request, timeout=60).close()
    except HTTPError as error:
        if error.code == 401:
            sys.exit("The key is wrong or revoked. The chunks wait in the outbox for a new one.")
        if error.headers.get_content_type() != "application/json":  # from a proxy, not from the site
            return False
        problem = json.load(error)
        if problem["retry"]:
            return False
        print(f"{path.name} was refused: {problem['error']}", file=sys.stderr)
        path.replace(path.with_suffix(".refused"))  # so that it does not block the rest
    except (OSError, HTTPException):
        return False
    else:
        path.unlink()
    return True


def drain(url: str, key: str) -> None:
    """Send all that waits, pausing the longer the more often it fails."""
    for path in sorted(OUTBOX.glob("*.json"), reverse=True):  # the newest matters most to a supervisor
        pause = 1
        while not send(url, key, path):
            time.sleep(pause)
            pause = min(2 * pause, 300)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    url = sys.argv[1].rstrip("/")
    key = sys.argv[2]
    rate_hz = float(sys.argv[3])
    rows = [[float(value) for value in line.split(",")] for line in sys.stdin if line.strip()]
    began = datetime.now(UTC) - timedelta(seconds=len(rows) / rate_hz)
    session = uuid4().hex
    size = round(CHUNK_S * rate_hz)
    OUTBOX.mkdir(exist_ok=True)
    for first in range(0, len(rows), size):
        buffer(session, began + timedelta(seconds=first / rate_hz), rate_hz, rows[first : first + size])
    drain(url, key)
