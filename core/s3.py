"""Storage in an S3 bucket that behaves as the disk does."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import SEEK_CUR, SEEK_END, SEEK_SET, RawIOBase
from typing import IO, Any, cast
from urllib.parse import urlsplit

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

# Alibaba OSS, Tencent COS and Huawei OBS want the bucket in the host name. A server of one's own wants it in the path.
VIRTUAL_HOSTS = (".aliyuncs.com", ".myqcloud.com", ".myhuaweicloud.com")


@contextmanager
def as_os_errors() -> Iterator[None]:
    """Raise boto's errors as the disk would, so that callers tell a missing file from an outage in one way."""
    try:
        yield
    except ClientError as error:
        if error.response["Error"].get("Code") in ("NoSuchKey", "404"):
            raise FileNotFoundError(f"S3: {error}") from error
        raise OSError(f"S3: {error}") from error
    except BotoCoreError as error:
        raise OSError(f"S3: {error}") from error


class RangeReader(RawIOBase):
    """Fetches only the bytes that are read. django-storages would download a whole packed day for each upload in it."""

    def __init__(self, stored: Any) -> None:
        self.stored = stored
        self.position = 0

    def seek(self, offset: int, whence: int = SEEK_SET) -> int:
        if whence == SEEK_CUR:
            offset += self.position
        elif whence == SEEK_END:
            offset += self.stored.content_length
        self.position = offset
        return self.position

    @as_os_errors()
    def read(self, size: int = -1) -> bytes:
        if size == 0:
            return b""
        last = self.position + size - 1 if size > 0 else ""
        try:
            data: bytes = self.stored.get(Range=f"bytes={self.position}-{last}")["Body"].read()
        except ClientError as error:
            if error.response["Error"].get("Code") != "InvalidRange":
                raise
            return b""  # past the end
        self.position += len(data)
        return data


class BucketStorage(S3Storage):  # type: ignore[misc]
    def __init__(self, *, endpoint_url: str | None = None, addressing_style: str | None = None, **options: Any) -> None:
        host = urlsplit(endpoint_url or "").hostname or ""
        # boto's own patience is minutes: longer than a lease, and than a watch will wait.
        client_config = Config(
            connect_timeout=3,
            read_timeout=10,
            retries={"total_max_attempts": 2, "mode": "standard"},
            request_checksum_calculation="when_required",  # many servers other than Amazon's lack the newer checksums
            s3={"addressing_style": addressing_style or ("virtual" if host.endswith(VIRTUAL_HOSTS) else "auto")},
        )
        super().__init__(
            endpoint_url=endpoint_url,
            client_config=client_config,
            transfer_config=TransferConfig(use_threads=False),
            file_overwrite=False,
            **options,
        )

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
