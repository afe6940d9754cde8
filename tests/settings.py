"""The product's settings, in a home of their own."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("READERSTUDY_") and "_TEST_" not in name]:
    del os.environ[name]
os.environ["READERSTUDY_HOME"] = tempfile.mkdtemp(prefix="readerstudy-tests-")
atexit.register(shutil.rmtree, os.environ["READERSTUDY_HOME"], ignore_errors=True)

from readerstudy.config.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
