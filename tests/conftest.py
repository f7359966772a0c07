import gc
import os
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from helpers import SHARED, require, warm_server
from quintet.learners.weka import DEBIAN_JAR

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # also for the tests that use ONNX Runtime directly
# Idle threads would spin on the cores that other tests need.
os.environ |= {"OMP_WAIT_POLICY": "passive", "OPENBLAS_THREAD_TIMEOUT": "4"}

SLOWEST = """
    cluster freshness fit faults workflow race manual weka privacy compiling meaning fetch bench
    coverage model routes in_a_browser unavailable replacing properties
"""


def pytest_configure(config):
    if not hasattr(config, "workerinput"):  # the workers share one server
        stack = ExitStack()
        os.environ["QUINTET_TEST_SOCKETS"] = stack.enter_context(warm_server())
        config.add_cleanup(stack.close)


def pytest_collection_modifyitems(items):
    """Start the slow files first, so that the workers end together."""
    places = {f"test_{name}.py": place for place, name in enumerate(SLOWEST.split())}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


def pytest_collection_finish():
    gc.freeze()  # or the collector walks the imported libraries again and again
    gc.set_threshold(50_000)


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
