"""Wall time of the whole `quintet fit` command, and of AutoGluon's default script, on all cores.

python benchmarks/peers/command.py TRAIN.csv --python AUTOGLUON_PYTHON
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from contenders import TARGET

SCRIPT = f"""
import sys
from autogluon.tabular import TabularPredictor
TabularPredictor(label="{TARGET}").fit(sys.argv[1])
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--python", required=True, help="of AutoGluon's environment")
    given = parser.parse_args()
    table = str(given.table.resolve())
    commands = {
        "quintet": [sys.executable, "-m", "quintet.cli", "fit", table, "--target", TARGET],
        "autogluon": [given.python, "-c", SCRIPT, table],
    }
    for name, command in commands.items():
        with tempfile.TemporaryDirectory() as folder:
            before = os.times()
            start = time.perf_counter()
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
            cpu = sum(os.times()[2:4]) - sum(before[2:4])
            print(f"{name}: {time.perf_counter() - start:.1f} s, and {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
