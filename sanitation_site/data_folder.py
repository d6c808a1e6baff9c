"""The one folder that holds a site's secret and files and, unless told otherwise, its database and broker."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from core.errors import Refusal
from sanitation_site import environment

DEMO_MARKER = "demo-kind"
RESTORE_MARKER = "restoring"
SECRET_FILE = "secret-key"

# The settings make the folder and the secret before the database can say whether the site is new.
_made_just_now: list[Path] = []


def data_folder() -> Path:
    """The folder, made if there is none."""
    folder = _named_folder()
    missing = [path for path in (folder, *folder.parents) if not os.path.exists(path)]  # noqa: PTH110
    with suppress(OSError):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        environment.refuse(f"Cannot write in {folder}. Set BROOMLINE_DATA to a folder that this user may write in.")
    _made_just_now.extend(reversed(missing))
    return folder


def secret_key(folder: Path) -> str:
    """The site's secret, made on first use."""
    path = folder / SECRET_FILE
    if not path.exists():
        # Linking a finished file into place lets processes that start together agree on one.
        with tempfile.NamedTemporaryFile(dir=folder) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50).encode())
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
            _made_just_now.append(path)
    return path.read_text()


def secret_is_new() -> bool:
    return _named_folder() / SECRET_FILE in _made_just_now


def remove_what_was_made() -> None:
    """Leave nothing in the place of a data folder that was moved or is not mounted."""
    while _made_just_now:
        path = _made_just_now.pop()
        with suppress(OSError):
            if path.is_dir():
                path.rmdir()
            else:
                path.unlink()


def require_data_folder() -> None:
    """Refuse a folder in which no site was made. Call it before the settings are loaded, since they would make one."""
    folder = _named_folder()
    if environment.text("BROOMLINE_SECRET_KEY") and environment.text("DATABASE_URL"):
        return  # a machine that shares only the database and the storage
    if not holds_site(folder):
        raise Refusal(f"There is no site in {folder}. Set BROOMLINE_DATA to the site's data folder, and mount it.")


def holds_site(folder: Path) -> bool:
    return any((folder / name).exists() for name in (SECRET_FILE, environment.SQLITE_FILE))


def demo_kind(folder: Path) -> str:
    """Either "simulated" or "recordings" for a demo's folder, whichever command starts it; empty for a real site."""
    marker = folder / DEMO_MARKER
    return marker.read_text() if marker.exists() else ""


def _named_folder() -> Path:
    return Path(os.environ.get("BROOMLINE_DATA") or "broomline-data").resolve()
