"""The product's settings, on a home that is thrown away."""

import atexit
import os
import shutil
import tempfile

os.environ["POLICYHUB_HOME"] = tempfile.mkdtemp(prefix="policyhub-tests-")
os.environ["POLICYHUB_ENCODER"] = "none"  # a test that wants embeddings names its encoder
atexit.register(shutil.rmtree, os.environ["POLICYHUB_HOME"], ignore_errors=True)

from policyhub.site.settings import *  # noqa: E402, F403
from policyhub.site.settings import DATABASES, HOME  # noqa: E402

# A file, not memory: threads must meet the same locks as in use.
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
