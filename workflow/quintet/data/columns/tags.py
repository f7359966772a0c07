"""Parse lists of tags in one cell, such as `Action,Drama` or `["Action", "Drama"]`."""

import re
from collections import Counter
from collections.abc import Mapping

_EDGE = r"""[^,;|\[\]{}'" \t\r\n]"""
TAG = rf"{_EDGE}(?:[^,;|]*{_EDGE})?"  # ONNX Runtime splits a cell by the same expression
split_tags = re.compile(TAG).findall


def count_tags(cells: Mapping[str, int]) -> Counter[str]:
    """Count the rows that have each tag, given the rows that have each distinct cell."""
    rows = Counter[str]()
    for cell, count in cells.items():
        for tag in set(split_tags(cell)):
            rows[tag] += count
    return rows


def are_tag_lists(cells: Mapping[str, int]) -> bool:
    """Say whether a column's cells are combinations of fewer tags, in no fixed places.

    That tells a list from `Smith, John` or `Leeds, England`, whose parts keep their places.
    """
    places = [(tag, place) for cell in cells for place, tag in enumerate(split_tags(cell))]
    place_counts = Counter(tag for tag, _ in set(places))
    moves = [place_counts[tag] > 1 for tag, place in places if place]
    return len(place_counts) < len(cells) and 2 * sum(moves) > len(moves)
