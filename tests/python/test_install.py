import os
import re
import shutil
import subprocess
import sys

# Debian's wheels of setuptools stand in for an index, which the tests never reach.
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--find-links", "/usr/share/python-wheels"]


def test_pip_installs_it_from_a_git_url_and_as_a_wheel(root, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    clone = tmp_path / "clone"
    shutil.copytree(root / "app/python", clone / "app/python", ignore=shutil.ignore_patterns("build", "*.egg-info"))
    shutil.copy(root / "pyproject.toml", clone, follow_symlinks=False)
    for command in (["init", "-q"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-qm", "-"]):
        subprocess.run(["git", "-C", clone, *command], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "fresh"], check=True)
    python = tmp_path / "fresh/bin/python"
    subprocess.run([python, "-m", "pip", "wheel", *OFFLINE, "-w", "wheels", clone / "app/python"], check=True)

    version = re.search(r"TensorLoupe VERSION (\S+)", (root / "CMakeLists.txt").read_text())[1]
    for source in (f"git+file://{clone}", f"wheels/tensorloupe-{version}-py3-none-any.whl"):
        subprocess.run([python, "-m", "pip", "install", "--force-reinstall", *OFFLINE, source], check=True)
        folder = subprocess.check_output([python, "-c", "import tensorloupe as t; print(t.__path__[0])"], text=True)
        assert folder.startswith(str(tmp_path / "fresh"))
        assert {"py.typed", "showing.py"} <= set(os.listdir(folder.strip()))
