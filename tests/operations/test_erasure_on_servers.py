from uuid import uuid4

from tests import databases
from tests.operations.stacks import Site

CHECK = """
import pathlib
from registry import versions
from tests.rights.whole_site import check_erasure
versions.activate(versions.register("Test model", pathlib.Path({model!r}).read_bytes()))
check_erasure()
print("checked")
"""


def test_an_erasure_takes_all_of_the_worker_and_nothing_else_on_postgresql_and_s3(postgres, s3, model_file, tmp_path):
    (tmp_path / "model").write_bytes(model_file)
    site = Site(tmp_path / "data", **databases.new_postgresql(postgres, "erasure"), **s3.new_bucket(uuid4().hex))
    assert site.python(CHECK.format(model=str(tmp_path / "model"))) == "checked"
