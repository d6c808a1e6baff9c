"""Storage in an S3 bucket that behaves as the disk does."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import RawIOBase
from typing import IO, Any, cast

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage


@contextmanager
def as_os_errors() -> Iterator[None]:
    """Callers tell a missing file from an outage, whichever storage they have."""
    try:
        yield
    except ClientError as error:
        missing = error.response["Error"].get("Code") in ("NoSuchKey", "404")
        raise (FileNotFoundError if missing else OSError)(f"S3: {error}") from error
    except BotoCoreError as error:
        raise OSError(f"S3: {error}") from error


class RangeReader(RawIOBase):
    """Fetches only the bytes that are read. django-storages would download a whole packed day for each upload in it."""

    def __init__(self, stored: Any) -> None:
        self.stored, self.position = stored, 0

    def seek(self, position: int, whence: int = 0) -> int:
        self.position = position + (0 if whence == 0 else self.position if whence == 1 else self.stored.content_length)
        return self.position

    @as_os_errors()
    def read(self, size: int = -1) -> bytes:
        last = self.position + size - 1 if size > 0 else ""
        try:
            data: bytes = self.stored.get(Range=f"bytes={self.position}-{last}")["Body"].read() if size else b""
        except ClientError as error:
            if error.response["Error"].get("Code") != "InvalidRange":
                raise
            return b""  # past the end
        self.position += len(data)
        return data


class BucketStorage(S3Storage):  # type: ignore[misc]
    def get_default_settings(self) -> dict[str, Any]:
        # boto's own patience is minutes: longer than a lease, and than a watch will wait.
        quick = Config(
            connect_timeout=3,
            read_timeout=10,
            retries={"total_max_attempts": 2, "mode": "standard"},
            request_checksum_calculation="when_required",  # many servers other than Amazon's lack the newer checksums
        )
        ours = {"client_config": quick, "file_overwrite": False, "transfer_config": TransferConfig(use_threads=False)}
        return dict(super().get_default_settings(), **ours)

    @as_os_errors()
    def _open(self, name: str, mode: str = "rb") -> Any:
        if name.startswith("samples/"):
            return File(cast(IO[bytes], RangeReader(self.bucket.Object(name))), name)
        return super()._open(name, mode).open()  # download now, so that a failure is an OSError too

    _save = as_os_errors()(S3Storage._save)
    delete = as_os_errors()(S3Storage.delete)
    exists = as_os_errors()(S3Storage.exists)
    listdir = as_os_errors()(S3Storage.listdir)
    size = as_os_errors()(S3Storage.size)
    get_modified_time = as_os_errors()(S3Storage.get_modified_time)
