"""Which code produced a result."""

import platform
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version

from quintet import __version__
from quintet.home import HOME

_PACKAGES = (
    *("jpype1", "liac-arff", "matplotlib", "numba", "numpy", "openml", "pandas", "pyarrow"),
    *("scikit-learn", "scikit-posthocs", "scipy", "snakemake", "statsmodels"),
)


def packages() -> dict[str, str]:
    found = {"python": platform.python_version(), "quintet": __version__}
    for name in _PACKAGES:
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


def commit() -> str | None:
    """The checkout's commit, marked if it has uncommitted changes; None when installed."""
    if (HOME / ".git").exists():
        with suppress(OSError, subprocess.CalledProcessError):
            command = ["git", "-C", str(HOME), "describe", "--always", "--dirty", "--abbrev=40"]
            return subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).strip()
    return None
