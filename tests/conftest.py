import os
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from helpers import SHARED, require
from quintet.learners.weka import DEBIAN_JAR

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # also for the tests that use ONNX Runtime directly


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


_QUIET = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=40, derandomize=True, **_QUIET)
settings.register_profile("long", max_examples=2000, **_QUIET)
settings.load_profile("quick")
