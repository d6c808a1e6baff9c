"""kombu's file transport, made safe against a killed process and a full disk.

As it comes, it writes each message and its routing table in place, and a worker that reads half of either dies.
"""

from contextlib import suppress
from pathlib import Path
from queue import Empty
from time import time_ns
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class FileChannel(filesystem.Channel):
    def _queue_bind(self, *binding: Any) -> None:
        """Celery addresses each task straight to its queue, so no routing table is needed."""

    def _put(self, queue: str, payload: Any, **options: Any) -> None:  # type: ignore[override]
        folder = Path(self.data_folder_out)
        folder.mkdir(exist_ok=True)
        draft = folder / f"{time_ns()}_{uuid4().hex}.{queue}.draft"
        try:
            draft.write_text(dumps(payload))
            draft.rename(draft.with_suffix(".msg"))
        finally:
            draft.unlink(missing_ok=True)

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for message in sorted(self._messages(queue)):
            # Whoever deletes a message has it. One that a power cut emptied is dropped.
            with suppress(FileNotFoundError, ValueError):
                text = message.read_bytes()
                message.unlink()
                return loads(text)
        raise Empty

    def _size(self, queue: str) -> int:
        return len(self._messages(queue))

    def _messages(self, queue: str) -> list[Path]:
        return list(Path(self.data_folder_in).glob(f"*.{queue}.msg"))


class FileTransport(filesystem.Transport):
    Channel = FileChannel
