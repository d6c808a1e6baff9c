"""The one folder that holds a site's secret and files and, unless told otherwise, its database and broker."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

DEMO_MARKER = "demo-kind"
RESTORE_MARKER = "restoring"
SECRET_FILE = "secret-key"


def data_folder() -> Path:
    folder = Path(os.environ.get("BROOMLINE_DATA") or "broomline-data").resolve()
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise SystemExit(
            f"Error: Cannot write in {folder}. Set BROOMLINE_DATA to a folder that this user may write in."
        )
    return folder


def secret_key(folder: Path) -> str:
    """Made on first use. Linking a finished file into place lets processes that start together agree on one."""
    path = folder / SECRET_FILE
    if not path.exists():
        with tempfile.NamedTemporaryFile(dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50).encode())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
    return path.read_text()


def demo_kind(folder: Path) -> str:
    """Either "simulated" or "recordings" for a demo's folder, whichever command starts it; empty for a real site."""
    marker = folder / DEMO_MARKER
    return marker.read_text() if marker.exists() else ""
