"""A backup is a folder of plain files. Its manifest is written last, so one that has a manifest is complete."""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from core.errors import Refusal
from sanitation_site.data_folder import DEMO_MARKER, SECRET_FILE

FORMAT_VERSION = 2
MANIFEST = "backup.json"
STORED = "files/"  # the file storage's part of the folder
SITE_FILES = (SECRET_FILE, DEMO_MARKER)


@dataclass
class Manifest:
    site: str  # tells one site's backup from another's
    taken: str
    vendor: str  # sqlite or postgresql
    database: str  # the dump's name in the folder
    checksums: dict[str, str]  # by path in the folder
    damaged: list[str] = field(default_factory=list)  # the stored files that were damaged before they were copied
    checked: bool = False  # whether that was looked for; format 1 did not
    format: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        """Finish the backup. Until this returns, the former manifest holds."""
        draft = folder / f"{MANIFEST}.draft"
        with draft.open("w") as file:
            json.dump(asdict(self), file, indent=0)
        os.sync()  # everything that it lists is on disk before it is
        draft.replace(folder / MANIFEST)
        os.sync()

    @staticmethod
    def read(folder: Path) -> "Manifest":
        try:
            fields = json.loads((folder / MANIFEST).read_bytes())
            if fields["format"] <= FORMAT_VERSION:
                return Manifest(**fields)
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            raise Refusal(f"{folder} holds no finished backup: {MANIFEST} is missing or damaged.") from None
        raise Refusal(f"The backup in {folder} needs a later Broomline.")


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
