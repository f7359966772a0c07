import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from helpers import SHARED, require
from quintet.learners.weka import DEBIAN_JAR


@pytest.fixture(autouse=True)
def no_java_in_this_process():
    """A JVM would break later tests that fork, and only when they share a worker with this one."""
    yield
    assert "jpype" not in sys.modules or not sys.modules["jpype"].isJVMStarted()


@pytest.fixture
def weka_jar():
    require(Path(DEBIAN_JAR).exists() and find_spec("jpype"), "Debian's weka package and JPype")
    return DEBIAN_JAR


@pytest.fixture
def shared_data():
    require(SHARED.is_dir(), "the reference data in ../shared/data")
