"""Timing and printing shared by the benchmarks."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np


def seconds(work: Callable[[], Any], repeats: int = 1) -> float:
    """The least CPU time of some runs. With more than one, the first has warmed up the rest."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def simulated_pool(learners: int, examples: int, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Labels of learners about 55% to 85% accurate, which share hard examples and confusions."""
    draw = np.random.default_rng(0)
    truth = draw.integers(classes, size=examples)
    ease = draw.normal(size=examples) + draw.normal(size=(learners, examples))
    right = ease + draw.uniform(0.2, 1.5, (learners, 1)) > 0
    shifts = draw.integers(1, classes, (learners + 1, examples))
    shift = np.where(draw.random((learners, examples)) < 0.5, shifts[0], shifts[1:])
    return np.where(right, truth, (truth + shift) % classes), truth


def report(work: str, baseline: float, ours: float, target: float) -> None:
    ratio = baseline / ours
    shown = f"{ratio:.2f}" if ratio < 10 else f"{ratio:,.1f}"
    verdict = "met" if ratio >= target else "MISSED"
    print(f"| {work} | {baseline:.3g} s | {ours:.3g} s | {shown}× | {target:,}× {verdict} |")
