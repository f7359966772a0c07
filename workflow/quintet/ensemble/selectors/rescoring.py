"""Rank a short list from exact search again, by a metric that the search cannot take."""

from collections.abc import Callable
from dataclasses import replace

from quintet.ensemble.selectors.choice import Selection


def rescore(
    shortlist: list[Selection], score: Callable[[tuple[int, ...]], float], keep: int, exact: bool
) -> list[Selection]:
    """Keep the best `keep` by a new score. Equal scores stay in the order of the short list."""
    selections = [
        replace(selection, score=score(selection.members), exact=exact and selection.exact)
        for selection in shortlist
    ]
    return sorted(selections, key=lambda selection: -round(selection.score, 12))[:keep]
