"""A saved checksum of the code must never outlive the code."""

import os
import shutil
import subprocess
import sys

import pytest

from helpers import ROOT

ASK = """from quintet.pipeline import fingerprint as f
print(f.fingerprint("gather"), f._parsed.cache_info().misses)"""


@pytest.fixture
def workflow(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    return shutil.copytree(ROOT / "workflow", tmp_path / "workflow", ignore=ignore)


def ask(workflow):
    """The checksum as a new process gives it, and whether that parsed any code."""
    env = os.environ | {"PYTHONPATH": str(workflow)}
    checksum, parsed = subprocess.check_output([sys.executable, "-c", ASK], env=env).split()
    return checksum, int(parsed) > 0


def test_a_checksum_is_saved_until_the_code_changes(workflow):
    first, _ = ask(workflow)
    assert ask(workflow) == (first, False)
    module = workflow / "quintet/study/selection/gather.py"
    comment, code = "# A = 1\n", "ABC = 1\n"  # of one length
    module.write_text(module.read_text() + comment)
    assert ask(workflow) == (first, True)
    for path in (module, workflow / "scripts/gather.py"):
        before, state = ask(workflow)[0], path.stat()
        path.write_text(path.read_text().removesuffix(comment) + code)
        os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))
        assert ask(workflow)[0] != before


def test_a_checksum_that_is_damaged_or_cannot_be_saved_is_worked_out(workflow):
    first, _ = ask(workflow)
    folder = workflow / "quintet/__pycache__"
    (folder / "gather.fingerprint.json").write_text("{")
    assert ask(workflow) == (first, True)
    shutil.rmtree(folder)
    folder.touch()  # in the folder's way, which stops root as well
    assert ask(workflow) == (first, True)
