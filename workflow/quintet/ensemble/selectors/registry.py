"""Every selector: it ranks ensembles by validation evidence, best first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from quintet.ensemble.evidence import Evidence
from quintet.ensemble.measures.plugins import is_pairwise
from quintet.ensemble.measures.registry import MEASURES
from quintet.ensemble.measures.tally import ROW_SETS
from quintet.ensemble.selectors import blending, by_cost, greedy, measured, paper, plugins
from quintet.ensemble.selectors.choice import Options, Selection
from quintet.plugins import Own, Registry


@dataclass(frozen=True)
class Selector:
    """`criterion` says what the score is. `composite` names the diversity half of a composite."""

    label: str
    rank: Callable[[Evidence, Options], list[Selection]]
    criterion: str
    composite: str = ""
    needs_cost: bool = False


def _measured() -> dict[str, Selector]:
    selectors = {}
    for rows in ROW_SETS:
        key, shown = ("", "") if rows == "full" else (f"_{rows}", f" {rows.upper()}")
        for name, measure in MEASURES.items():
            summed = rows == "full" and name in ("df", "dm", "h", "cod")
            rank = (
                partial(paper.pairwise, name)
                if summed
                else partial(measured.by_measure, name, rows)
            )
            end = "highest" if measure.prefer > 0 else "lowest"
            selectors[name + key] = Selector(
                measure.label + shown, rank, f"{end} {measure.label}{shown}"
            )
        selectors["wad" + key] = Selector("WAD" + shown, partial(measured.wad, rows), "highest WAD")
    return selectors


_PEAK = "highest mean member accuracy - Brier score / 16"

_BUILT_IN = {
    "accuracy": Selector("Accuracy", paper.accuracy, "highest mean member accuracy"),
    "single": Selector("Single", paper.single, "highest score of one learner"),
    "random": Selector("Random", paper.random, "chance (the score is mean member accuracy)"),
    "sorted": Selector("Sorted", paper.sorted_, "highest COD among the k of lowest DF"),
    "comp_df": Selector(
        "CompDF",
        partial(paper.composite, "df"),
        "highest alpha * ensemble accuracy + (1 - alpha) * (1 - DF)",
        composite="df",
    ),
    "comp_cod": Selector(
        "CompCOD",
        partial(paper.composite, "cod"),
        "highest alpha * ensemble accuracy + (1 - alpha) * COD",
        composite="cod",
    ),
    "greedy": Selector("Greedy", greedy.greedy, "soft-vote accuracy, grown one member at a time"),
    "blend": Selector("Blend", blending.blend, "best score of a weighted vote, up to that size"),
    "peak": Selector("Peak", by_cost.peak, _PEAK),
    "budget": Selector("Budget", by_cost.budget, f"{_PEAK}, within the budget", needs_cost=True),
    "frugal": Selector(
        "Frugal", by_cost.frugal, f"least cost that comes near the {_PEAK}", needs_cost=True
    ),
    **_measured(),
}


def _adopted(method: Own) -> Selector:
    if method.kind != "measure":
        method.require("selector", "evidence", "size")
        criterion = f"your function {method.name} (the score is its members' mean)"
        return Selector(method.name, partial(plugins.by_selector, method), criterion)
    rank = plugins.by_pairs if is_pairwise(method) else plugins.by_ensembles
    end = "highest" if method.sign > 0 else "lowest"
    return Selector(method.name, partial(rank, method), f"{end} {method.name}")


SELECTORS = Registry("selector", _BUILT_IN, _adopted)
