import atexit
import os
import shutil
import tempfile

os.environ["BROOMLINE_DATA"] = tempfile.mkdtemp(prefix="broomline-test-")
atexit.register(shutil.rmtree, os.environ["BROOMLINE_DATA"], ignore_errors=True)
# Tests must never touch the site that the shell is set up for.
for name in ("DATABASE_URL", "REDIS_URL", "EMAIL_URL", "BROOMLINE_URL", "BROOMLINE_S3_BUCKET"):
    os.environ.pop(name, None)

from sanitation_site.settings import *  # noqa: E402, F403
from sanitation_site.settings import DATA, DATABASES  # noqa: E402

DATABASES["default"]["TEST"] = {"NAME": DATA / "test.sqlite3"}  # a file, so that a live server's threads can share it
DATABASES["default"]["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
DATABASES["default"]["CONN_MAX_AGE"] = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
