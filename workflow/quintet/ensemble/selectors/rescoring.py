"""Rank a short list from exact search again, by a metric that the search cannot take."""

from collections.abc import Callable
from dataclasses import replace

from quintet.ensemble.selectors.choice import Selection


def rescored(
    shortlist: list[Selection], score: Callable[[tuple[int, ...]], float], keep: int, exact: bool
) -> list[Selection]:
    """The best `keep`. Equal scores stay in the order of the short list."""
    again = [
        replace(chosen, score=score(chosen.members), exact=exact and chosen.exact)
        for chosen in shortlist
    ]
    return sorted(again, key=lambda chosen: -round(chosen.score, 12))[:keep]
