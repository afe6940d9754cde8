"""The product's settings, in a home of their own."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("READERSTUDY_") and "_TEST_" not in name]:
    del os.environ[name]
os.environ["READERSTUDY_HOME"] = tempfile.mkdtemp(prefix="readerstudy-tests-")
if database := os.environ.get("READERSTUDY_TEST_DATABASE_URL"):
    os.environ["READERSTUDY_DATABASE_URL"] = database
# As the command does. Threads that spin while they wait would starve the tests that run beside them.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
atexit.register(shutil.rmtree, os.environ["READERSTUDY_HOME"], ignore_errors=True)

from readerstudy.config.settings import *  # noqa: E402, F403

# The commands that tests start have homes and databases of their own.
os.environ.pop("READERSTUDY_DATABASE_URL", None)
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
