from uuid import uuid4

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from core.clock import DAY
from core.errors import Refusal
from core.s3 import BucketStorage
from sanitation_site import environment
from sanitation_site.start import check_database_and_storage
from tests.factories import at, make_worker, record, work_off
from tests.operations.test_backlog import assert_recognised, try_often
from tests.operations.test_packing import contents, pack, stored
from tests.sites import free_port
from timelines.models import Block
from uploads import codec, files
from uploads.models import Upload

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture
def bucket(s3, settings, monkeypatch):
    """This process keeps its files in a new bucket."""
    for name, value in s3.new_bucket(uuid4().hex).items():
        monkeypatch.setenv(name, value)
    settings.STORAGES = settings.STORAGES | {"default": environment.storage()}


def test_a_bucket_packs_reads_in_part_and_clears_as_the_disk_does(bucket, monkeypatch):
    device = make_worker().watch
    rows = [record(device, at(hour), ("walk", 20)) for hour in (6, 7, 8)]
    before = contents()
    pack()
    default_storage.save(f"samples/{device.pk}/orphan", ContentFile(b"samples"))
    monkeypatch.setattr(files, "ORPHANED_AFTER", -DAY)
    monkeypatch.setattr(files, "database_made", lambda: timezone.now() - DAY)
    files.clear_orphans(0, 1)
    assert len(stored(device)) == 1

    sent = []
    events = default_storage.bucket.meta.client.meta.events
    events.register("after-call.s3.GetObject", lambda parsed, **_: sent.append(parsed.get("ContentLength", 0)))
    assert len(codec.decode(files.stored_bytes(Upload.objects.get(pk=rows[1].pk)))) == 500
    assert sent == [rows[1].size]
    assert {row.pk: files.stored_bytes(row) for row in rows} == before


def test_a_bucket_that_does_not_answer_is_an_outage(bucket, settings, active_model):
    worker = make_worker()
    working = settings.STORAGES
    record(worker.watch, at(6), ("walk", 60))
    nobody_listens = working["default"]["OPTIONS"] | {"endpoint_url": f"http://127.0.0.1:{free_port()}"}
    settings.STORAGES = working | {"default": working["default"] | {"OPTIONS": nobody_listens}}
    work_off()
    block = Block.objects.pending().get()
    assert (block.tries, block.error[:11]) == (0, "OSError: S3")
    settings.STORAGES = working
    try_often()
    assert_recognised(worker)


def test_a_wrong_secret_key_is_refused_at_the_start_in_one_line(bucket, settings, monkeypatch):
    check_database_and_storage()
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
    settings.STORAGES = dict(settings.STORAGES)
    with pytest.raises(Refusal, match=r"\ACannot open the file storage .*SignatureDoesNotMatch.*the AWS keys.*\Z"):
        check_database_and_storage()


@pytest.mark.parametrize(
    ("host", "asked", "style"),
    [("oss.aliyuncs.com", None, "virtual"), ("minio.example", None, "auto"), ("minio.example", "virtual", "virtual")],
)
def test_a_server_that_refuses_the_bucket_in_the_path_gets_it_in_the_host_name(host, asked, style):
    storage = BucketStorage(endpoint_url=f"https://{host}", addressing_style=asked)  # it connects only when it is used
    assert storage.client_config.s3["addressing_style"] == style
