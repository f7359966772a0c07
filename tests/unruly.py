"""Learners that misbehave."""

import os
import signal
import time
from pathlib import Path

import numpy as np
from sklearn.dummy import DummyClassifier


class Raises(DummyClassifier):
    def fit(self, X, y):
        raise RuntimeError("no <b>luck</b>")


class Sleeps(DummyClassifier):
    def fit(self, X, y):
        time.sleep(600)


class Spins(DummyClassifier):
    def fit(self, X, y):
        while True:
            pass


class Dies(DummyClassifier):
    def fit(self, X, y):
        os.kill(os.getpid(), signal.SIGKILL)


class Hoards(DummyClassifier):
    def fit(self, X, y):
        self.hoard = []
        for _ in range(200):
            self.hoard.append(np.ones(2**20))
            time.sleep(0.005)


class Invents(DummyClassifier):
    def predict(self, X):
        return np.full(len(X), 99)


class Scribbles(DummyClassifier):
    def fit(self, X, y):
        X[:] = 0
        return super().fit(X, y)


class Waits(DummyClassifier):
    """While a file `hold` exists, says `waiting` and waits."""

    def fit(self, X, y):
        while Path("hold").exists():
            Path("waiting").touch()
            time.sleep(0.05)
        return super().fit(X, y)
