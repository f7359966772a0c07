"""Register each measure's direction, range and source. docs/measures.md is made from this."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from quintet.ensemble.measures import formulas as f
from quintet.ensemble.measures.tally import SubsetCounts


@dataclass(frozen=True)
class Measure:
    """A diversity measure's formula, and its entry in the manual."""

    label: str
    formula: Callable[[SubsetCounts], np.ndarray]
    prefer: int  # +1 if a selector seeks high values, and -1 if low ones
    range: tuple[float, float]
    definition: str
    source: str
    our_reading: bool = False
    pairwise: bool = False

    @property
    def undefined(self) -> float:
        """The value for 0/0 or no rows: the least preferred, so it never wins a search."""
        return self.range[self.prefer < 0]

    def __call__(self, counts: SubsetCounts) -> np.ndarray:
        with np.errstate(invalid="ignore", divide="ignore"):
            values = self.formula(counts)
        return np.where(np.isfinite(values) & (counts.examples > 0), values, self.undefined)


_SELECTION, _COVERAGE = "selection paper", "coverage paper"
_UNIT, _SIGNED = (0.0, 1.0), (-1.0, 1.0)

MEASURES = {
    "df": Measure("DF", f.df, -1, _UNIT, "D", f"{_SELECTION}, eq. 1", pairwise=True),
    "dm": Measure("DM", f.dm, 1, _UNIT, "B + C", f"{_SELECTION}, eq. 2", pairwise=True),
    "h": Measure("H", f.h, -1, _SIGNED, "(A + D) - (B + C)", f"{_SELECTION}, eq. 3", pairwise=True),
    "cod": Measure(
        "COD", f.cod, 1, _UNIT, "share of differing labels", f"{_SELECTION}, eq. 4", pairwise=True
    ),
    "q": Measure("Q", f.q, -1, _SIGNED, "(AD - BC) / (AD + BC)", _COVERAGE, pairwise=True),
    "rho": Measure(
        "rho", f.rho, -1, _SIGNED, "(AD - BC) / √((A+B)(C+D)(A+C)(B+D))", _COVERAGE, pairwise=True
    ),
    "r": Measure("R", f.r, 1, _UNIT, "(DM + 1 - DF) / 2", _COVERAGE, True, pairwise=True),
    "entropy": Measure("Entropy", f.entropy, 1, _UNIT, "mean min(l, f) / (L - ⌈L/2⌉)", _COVERAGE),
    "kw": Measure("KW", f.kw, 1, (0.0, 0.25), "Kohavi-Wolpert: mean l·f / L²", _COVERAGE),
    "kappa": Measure("kappa", f.kappa, -1, _SIGNED, "1 - L·KW / ((L-1)·p·(1-p))", _COVERAGE),
    "difficulty": Measure("DIF", f.difficulty, -1, (0.0, 0.25), "variance of l / L", _COVERAGE),
    "gd": Measure("GD", f.gd, 1, _UNIT, "1 - DF / (1 - p)", _COVERAGE),
    "cfd": Measure("CFD", f.cfd, 1, _UNIT, "mean l / (L-1) where f > 0", _COVERAGE),
    "cop": Measure(
        "CoP",
        f.cop,
        1,
        _UNIT,
        "mean over members of the share of its errors where l > L/2",
        f"{_COVERAGE}, section 4.2",
        True,
    ),
    "sim_best": Measure(
        "SimBest",
        f.sim_best,
        1,
        _UNIT,
        "1 - mean Hamming distance of each right/wrong vector to the best member's, over N",
        f"{_COVERAGE}, section 4.3",
        True,
    ),
    "sim_prom": Measure(
        "SimProm",
        f.sim_prom,
        1,
        _UNIT,
        "the same, to the majority's vector",
        f"{_COVERAGE}, section 4.3",
        True,
    ),
    "good": Measure("Good", f.good, 1, (0.0, 0.5), "sum of f where l > L/2, over N·L", _COVERAGE),
    "bad": Measure("Bad", f.bad, -1, (0.0, 0.5), "sum of l where l ≤ L/2, over N·L", _COVERAGE),
}


def reference_table() -> str:
    """Render the registry as a Markdown table."""
    lines = [
        "| Name | Definition | Range | Selector seeks | If undefined | Source |",
        "|---" * 6 + "|",
    ]
    for name, measure in MEASURES.items():
        cells = [
            f"`{name}`" + " †" * measure.our_reading,
            measure.definition + ", mean over pairs" * measure.pairwise,
            f"{measure.range[0]:g} to {measure.range[1]:g}",
            "high" if measure.prefer > 0 else "low",
            f"{measure.undefined:g}",
            measure.source,
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(reference_table())
