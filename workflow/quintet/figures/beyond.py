"""The released place of `quintet.figures.costs` and `quintet.figures.sweeps`."""

from quintet.figures.costs import cost_front
from quintet.figures.sweeps import sweep

__all__ = ["cost_front", "sweep"]
