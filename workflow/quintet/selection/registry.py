"""Every selector: it ranks ensembles by validation evidence, best first."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from quintet.evidence import Evidence
from quintet.measures.own import is_pairwise
from quintet.measures.registry import MEASURES
from quintet.measures.tally import ROW_SETS
from quintet.own import Own, Registry
from quintet.selection import affordable, blending, greedy, measured, own, paper
from quintet.selection.choice import Options, Selection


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
    "peak": Selector("Peak", affordable.peak, _PEAK),
    "budget": Selector("Budget", affordable.budget, f"{_PEAK}, within the budget", needs_cost=True),
    "frugal": Selector(
        "Frugal", affordable.frugal, f"least cost that comes near the {_PEAK}", needs_cost=True
    ),
    **_measured(),
}


def _adopted(method: Own) -> Selector:
    if method.kind != "measure":
        method.require("selector", "evidence", "size")
        criterion = f"your function {method.name} (the score is its members' mean)"
        return Selector(method.name, partial(own.by_selector, method), criterion)
    rank = own.by_pairs if is_pairwise(method) else own.by_ensembles
    end = "highest" if method.sign > 0 else "lowest"
    return Selector(method.name, partial(rank, method), f"{end} {method.name}")


SELECTORS = Registry("selector", _BUILT_IN, _adopted)
