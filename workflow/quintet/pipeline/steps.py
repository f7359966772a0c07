"""Work out the workflow's jobs as its rules declare them, without Snakemake's graph."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from quintet.pipeline.provenance import ORDER_ONLY, NamedValues, flatten_paths

WILDCARDS = {
    **dict.fromkeys(("dataset", "pool", "board"), r"[^/]+"),
    "part": "test|nested|resubstitution",
    "batch": r"\d+-\d+",
    "parameter": r"[a-z_]+",
    "kind": "noise|missing",
    "rate": r"[\d.e-]+",
}


@dataclass(frozen=True, eq=False)
class Step:
    """One job, with the attributes that Snakemake gives a script."""

    rule: str
    wildcards: NamedValues
    input: NamedValues
    after: list[str]  # the files that it waits for, but does not read
    output: list[str]
    log: list[str]
    params: NamedValues


def _to_regex(pattern: str) -> re.Pattern[str]:
    parts = re.split(r"\{(\w+)\}", pattern)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (f"(?P<{name}>{WILDCARDS[name]})" for name in parts[1::2])
    return re.compile("".join(parts))


def _fill_in(patterns: Iterable[str], wildcards: NamedValues) -> list[str]:
    return [str(pattern).format_map(wildcards) for pattern in patterns]


def _resolve_files(declared: Any, wildcards: NamedValues) -> Any:
    if callable(declared):
        return declared(wildcards)
    if isinstance(declared, str):
        return str(declared).format_map(wildcards)
    return _fill_in(declared, wildcards)


class Steps:
    """The jobs of a workflow, looked up by rule and wildcards or by output."""

    def __init__(self, rules: Any) -> None:
        self._rules = rules  # the Snakefile's object of that name
        self.inputs: dict[str, Mapping[str, Any]] = {}  # filled as rules are declared
        self._cache: dict[tuple[str, ...], Step] = {}
        self._outputs: list[tuple[re.Pattern[str], str]] = []

    def files(self, rule: str, wildcards: Mapping[str, str]) -> NamedValues:
        values = NamedValues(wildcards)
        return NamedValues(
            {role: _resolve_files(files, values) for role, files in self.inputs[rule].items()}
        )

    def of(self, rule: str, wildcards: Mapping[str, str]) -> Step:
        key = (rule, *(wildcards[name] for name in sorted(wildcards)))
        if key not in self._cache:
            declared, values = getattr(self._rules, rule), NamedValues(wildcards)
            files = self.files(rule, values)
            after = flatten_paths([files.pop(ORDER_ONLY, [])])
            params = NamedValues(
                {k: v(values) if callable(v) else v for k, v in declared.params.items()}
            )
            output, log = _fill_in(declared.output, values), _fill_in(declared.log, values)
            self._cache[key] = Step(rule, values, files, after, output, log, params)
        return self._cache[key]

    def producer(self, path: str) -> Step | None:
        """Find the job that would make a file under the present settings, if there is one."""
        if not self._outputs:
            pairs = [(_to_regex(p), r) for r in self.inputs for p in getattr(self._rules, r).output]
            # The most wildcards come first, so that a damaged copy finds its own rule.
            self._outputs = sorted(pairs, key=lambda pair: -pair[0].groups)
        for pattern, rule in self._outputs:
            if match := pattern.fullmatch(path):
                try:
                    return self.of(rule, match.groupdict())
                except KeyError:  # a data set, pool or batch that the study does not have
                    continue
        return None
