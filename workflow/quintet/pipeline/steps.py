"""The workflow's jobs as its rules declare them, worked out without Snakemake's graph."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from quintet.pipeline.provenance import ORDER_ONLY, NamedValues, flat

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
    """One job, in the words in which a script is told of its own. It only waits for `after`."""

    rule: str
    wildcards: NamedValues
    input: NamedValues
    after: list[str]
    output: list[str]
    log: list[str]
    params: NamedValues


def _regex(pattern: str) -> re.Pattern[str]:
    parts = re.split(r"\{(\w+)\}", pattern)
    parts[::2] = map(re.escape, parts[::2])
    parts[1::2] = (f"(?P<{name}>{WILDCARDS[name]})" for name in parts[1::2])
    return re.compile("".join(parts))


def _filled(patterns: Iterable[str], wildcards: NamedValues) -> list[str]:
    return [str(pattern).format_map(wildcards) for pattern in patterns]


def _files(declared: Any, wildcards: NamedValues) -> Any:
    if callable(declared):
        return declared(wildcards)
    if isinstance(declared, str):
        return str(declared).format_map(wildcards)
    return _filled(declared, wildcards)


class Steps:
    """`rules` is the Snakefile's object of that name. `inputs` is filled as rules are declared."""

    def __init__(self, rules: Any) -> None:
        self._rules = rules
        self.inputs: dict[str, Mapping[str, Any]] = {}
        self._known: dict[tuple[str, ...], Step] = {}
        self._outputs: list[tuple[re.Pattern[str], str]] = []

    def files(self, rule: str, wildcards: Mapping[str, str]) -> NamedValues:
        given = NamedValues(wildcards)
        return NamedValues(
            {role: _files(files, given) for role, files in self.inputs[rule].items()}
        )

    def of(self, rule: str, wildcards: Mapping[str, str]) -> Step:
        key = (rule, *(wildcards[name] for name in sorted(wildcards)))
        if key not in self._known:
            declared, given = getattr(self._rules, rule), NamedValues(wildcards)
            files = self.files(rule, given)
            after = flat([files.pop(ORDER_ONLY, [])])
            params = NamedValues(
                {k: v(given) if callable(v) else v for k, v in declared.params.items()}
            )
            output, log = _filled(declared.output, given), _filled(declared.log, given)
            self._known[key] = Step(rule, given, files, after, output, log, params)
        return self._known[key]

    def producer(self, path: str) -> Step | None:
        """The job that would make a file under the present settings, if there is one."""
        if not self._outputs:
            found = [(_regex(p), r) for r in self.inputs for p in getattr(self._rules, r).output]
            self._outputs = sorted(found, key=lambda one: -one[0].groups)  # a damaged copy first
        for pattern, rule in self._outputs:
            if match := pattern.fullmatch(path):
                try:
                    return self.of(rule, match.groupdict())
                except KeyError:  # a data set, pool or batch that the study does not have
                    continue
        return None
