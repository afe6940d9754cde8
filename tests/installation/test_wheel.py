import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.support.product import Product
from tests.support.visitor import Visitor

ROOT = Path(__file__).parents[2]


def test_a_wheel_serves_the_viewer_outside_the_checkout_and_carries_its_notices(tmp_path):
    ignored = shutil.ignore_patterns(".*", "node_modules", "dist", "home", "__pycache__")
    source = shutil.copytree(ROOT, tmp_path / "source", ignore=ignored)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "sh").symlink_to(shutil.which("sh"))
    without_node = os.environ | {"PATH": str(tmp_path / "bin")}
    build = [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", tmp_path, source]
    subprocess.run(build, env=without_node, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "installed")

    # Python looks first in the folder of the script that it runs.
    product = Product(tmp_path / "home", manage=shutil.copy(ROOT / "manage.py", tmp_path / "installed"))
    folders = product.python(
        "from django.conf import settings as s; print(s.STATIC_ROOT, *s.TEMPLATES[0]['DIRS'])"
    )
    assert [Path(folder).is_relative_to(tmp_path / "installed") for folder in folders.split()] == [True, True]
    product.environment["PYTHONPATH"] = str(tmp_path / "installed")
    with product.serving("serve", "--no-workers"):
        visitor = Visitor(product.url)
        assert "Sign in" in visitor.get("/").text
        assert len(visitor.get("/static/cornerstone.js").content) > 100_000
        notices = visitor.get("/static/third-party-notices.txt").text
    assert "@cornerstonejs/core" in notices
    assert "Permission is hereby granted" in notices
