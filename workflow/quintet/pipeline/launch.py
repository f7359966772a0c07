"""Hand over to Snakemake, on the installed workflow."""

import hashlib
import json
import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any, NoReturn

from quintet import store
from quintet.home import HOME


def _with_profiles(flags: list[str]) -> list[str]:
    """`--profile slurm` means the built-in profile, unless the user has a folder of that name."""
    words = [
        w
        for flag in flags
        for w in (flag.split("=", 1) if flag.startswith("--profile=") else [flag])
    ]
    for i, word in enumerate(words[1:], 1):
        built_in = HOME / "workflow" / "profiles" / word
        if words[i - 1] == "--profile" and not Path(word).exists() and built_in.is_dir():
            words[i] = str(built_in)
    return words


def launch(
    settings: dict[str, Any],
    configfiles: list[str],
    flags: list[str],
    model: bool,
    fit: bool = False,
) -> NoReturn:
    """`settings` go in a file, so that a target named `1e3` or `yes` stays that text."""
    with store.writing(Path.cwd()), tempfile.TemporaryFile(buffering=0, dir=".") as probe:
        probe.write(b"Snakemake keeps its log in the working folder.")
    if settings:
        text = json.dumps(settings)
        path = Path(".snakemake", f"quintet-{hashlib.sha256(text.encode()).hexdigest()[:12]}.json")
        store.write_text(path, text)
        configfiles = [*configfiles, str(path)]
    targets = ["fit"] if fit else ["all", "model"] if model else []
    command = [sys.executable, "-m", "snakemake", *targets]
    command += ["--configfile", *configfiles] if configfiles else []
    command += ["--snakefile", str(HOME / "workflow" / "Snakefile")]
    if not any(re.match(r"-[cj]|--cores|--jobs|--profile", flag) for flag in flags):
        command += ["--cores", "all"]
    os.execv(sys.executable, command + _with_profiles(flags))
