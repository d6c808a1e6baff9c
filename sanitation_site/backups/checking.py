"""Whether a copy of a stored file holds what was written. Only files that never change can be checked."""

from collections.abc import Callable
from pathlib import Path

from registry import versions
from registry.models import ModelVersion
from timelines import packing
from uploads import bundles, codec, fixes
from uploads.models import Upload


def never_changes(name: str) -> bool:
    return name.partition("/")[0] in CHECKS


def is_intact(name: str, copy: Path) -> bool:
    """A file that is waiting to be imported has no checksum, and passes."""
    check = CHECKS.get(name.partition("/")[0])
    try:
        return check is None or check(name, copy)
    except ValueError:
        return False


def _samples(name: str, copy: Path) -> bool:
    with copy.open("rb") as file:
        for row in Upload.objects.filter(file=name):
            for upload in bundles.split(row):
                file.seek(upload.position)
                if not upload.digest.startswith(bundles.digest_of(file.read(upload.size))):
                    return False
    return True


def _positions(name: str, copy: Path) -> bool:
    fixes.decode(copy.read_bytes())
    return True


def _answers(name: str, copy: Path) -> bool:
    packing.unpack_seconds(copy.read_bytes())
    return True


def _labelled(name: str, copy: Path) -> bool:
    codec.decode(copy.read_bytes())
    return True


def _model(name: str, copy: Path) -> bool:
    return not ModelVersion.objects.filter(file=name).exclude(digest=versions.digest(copy.read_bytes())).exists()


# By the storage's top folder. A check gives False or raises ValueError.
CHECKS: dict[str, Callable[[str, Path], bool]] = {
    "samples": _samples,
    "positions": _positions,
    "answers": _answers,
    "labelled": _labelled,
    "models": _model,
}
