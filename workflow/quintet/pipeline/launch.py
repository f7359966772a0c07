"""Hand over to Snakemake, on the installed workflow."""

import hashlib
import json
import os
import re
import sys
import tempfile
from difflib import get_close_matches
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Any, NoReturn

import yaml

from quintet import disk
from quintet.errors import QuintetError, brief
from quintet.home import HOME
from quintet.schema import read_yaml
from quintet.settings import Settings

_TARGETS = ("all", "fetch", "model", "fit", "sweeps", "checkerboard", "growth", "drift")
_OUTPUTS = r"(tables|figures|datasets|checkerboard|drift)/.*|report\.html|study\.json|tables\.tex"


def parse_config_pairs(pairs: list[str]) -> dict[str, Any]:
    """Read `key=value` pairs. Snakemake would turn a column's name into a number or a boolean."""
    settings = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise QuintetError(f"--config: '{pair}' is not key=value. Put targets before it.")
        try:
            nested = value.startswith(("[", "{"))
            settings[key] = yaml.load(value, yaml.BaseLoader) if nested else value
        except yaml.YAMLError as error:
            raise QuintetError(f"--config: `{key}` cannot be read ({brief(error)}).") from None
    return settings


def _is_target(word: str, settings: dict[str, Any], configfiles: list[str]) -> bool:
    """Say whether the argument in the place of a table is something that the workflow makes."""
    files = [Path(name) for name in ("config/config.yaml", *configfiles) if Path(name).is_file()]
    configs = [cfg for cfg in (*map(read_yaml, files), settings) if isinstance(cfg, dict)]
    results = [Settings.results, *(str(cfg["results"]) for cfg in configs if "results" in cfg)][-1]
    if word in _TARGETS:
        return not Path(word).is_file()
    return Path(results) != Path() and bool(re.fullmatch(_OUTPUTS, os.path.relpath(word, results)))


def _refuse_unknown_flags(flags: list[str]) -> None:
    """Refuse an unknown flag in one line, where Snakemake would answer with its whole usage."""
    if all(flag == "--cores" or not flag.startswith("-") for flag in flags):
        return  # and its parser need not be loaded
    from snakemake.cli import get_argument_parser

    parser = get_argument_parser()

    def refuse(message: str) -> NoReturn:
        raise QuintetError(f"{message}. See `quintet run --help`, or `snakemake --help`.")

    parser.error = refuse
    if unknown := [word for word in parser.parse_known_args(flags)[1] if word.startswith("-")]:
        ours = (f"--{key.replace('_', '-')}" for key in vars(Settings()))
        flag = unknown[0].partition("=")[0]
        near = get_close_matches(flag, [*ours, *re.findall(r"--[\w-]+", parser.format_usage())], 1)
        hint = f" (did you mean {near[0]}?)" if near and near != [flag] else ""
        refuse(f"{flag} is no flag of this command{hint}")


def _resolve_profile(name: str) -> str:
    """Return a built-in profile's folder, unless Snakemake finds a user's profile of that name."""
    from snakemake.cli import get_profile_dir

    built_in = HOME / "workflow" / "profiles" / name
    return str(built_in) if built_in.is_dir() and not get_profile_dir(name) else name


def _complete_flags(flags: list[str]) -> list[str]:
    """Resolve built-in profiles, and take `all` cores to be those that this process may use."""
    words = [
        word
        for flag in flags
        for word in (flag.split("=", 1) if re.match("--(profile|cores)=", flag) else [flag])
    ]
    if not any(re.match(r"-[cj]|--cores|--jobs|--profile", word) for word in words):
        words += ["--cores", "all"]
    for position, (flag, value) in enumerate(pairwise(words), 1):
        if flag == "--profile":
            words[position] = _resolve_profile(value)
        elif flag in ("--cores", "-c") and value == "all" and "--profile" not in words:
            from joblib import cpu_count  # which heeds a container's quota

            words[position] = str(cpu_count())
    return words


def launch(
    settings: dict[str, Any], configfiles: list[str], targets: list[str], flags: list[str]
) -> NoReturn:
    """Replace this process with Snakemake.

    The `settings` go in a file, so that a column named `1e3` or `yes` stays that text.
    """
    _refuse_unknown_flags(flags)
    if "data" in settings and _is_target(settings["data"], settings, configfiles):
        targets = [*targets, settings.pop("data")]
    with disk.writing(Path.cwd()), tempfile.TemporaryFile(buffering=0, dir=".") as probe:
        probe.write(b"Snakemake keeps its log in the working folder.")
    if settings:
        text = json.dumps(settings)
        path = Path(".snakemake", f"quintet-{hashlib.sha256(text.encode()).hexdigest()[:12]}.json")
        disk.write_text(path, text)
        configfiles = [*configfiles, str(path)]
    words = _complete_flags(flags)
    extra_targets = list(takewhile(lambda word: not word.startswith("-"), words))
    command = [sys.executable, "-m", "snakemake", *targets, *extra_targets]
    command += ["--configfile", *configfiles] if configfiles else []
    command += ["--snakefile", str(HOME / "workflow" / "Snakefile")]
    os.execv(sys.executable, command + words[len(extra_targets) :])
