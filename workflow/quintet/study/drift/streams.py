"""Cut streams into windows, and store a pool's predictions of each window's future."""

from dataclasses import replace

import numpy as np
import pandas as pd

from quintet import disk, store
from quintet.data.dataset import Dataset
from quintet.errors import DatasetError
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.outcome import FitOutcome
from quintet.learners.predictions import prediction_writer
from quintet.learners.trainer import Trainer, TrainingLimits
from quintet.settings import Checkerboard, Drift
from quintet.study.coverage.population import board_dataset, draw_board, partition

ORDERS = ("in time", "shuffled")
# Both were chosen by judgement. The smallest window has ten rows to select on and ten to test.
ROLES = {"train": 0.5, "validation": 0.25, "test": 0.25}
_FEWEST_ROWS = 40  # of a window


def turning_board(name: str, design: Drift, seed: int) -> Dataset:
    """Generate a checkerboard that turns, in the manner and by the radians of a name.

    A name is like `abrupt-0.5`. The turn starts after the first window. An abrupt one comes
    halfway, and a gradual one ends with the stream.
    """
    manner, _, turn = name.partition("-")
    position, defaults = np.arange(design.windows * design.rows) / design.rows, Checkerboard()
    progress = position >= (design.windows + 1) // 2
    if manner == "gradual":
        progress = (position - 1).clip(0) / (design.windows - 1)
    angles = defaults.angle + float(turn) * progress
    board_seed = np.random.default_rng([seed, *name.encode()]).integers(2**31)
    return board_dataset(
        draw_board(len(position), defaults.side, angles, defaults.noise, int(board_seed))
    )


def assign_windows(dataset: Dataset, design: Drift, seed: int) -> pd.DataFrame:
    """Assign each table row that is used a `window`, a `role` and its `truth`, in each order.

    Without a `time` column the file's order counts. No moment is divided between windows.
    """
    codes, rng = dataset.codes, np.random.default_rng(seed)
    time = dataset.row_metadata.get("time", np.arange(len(codes)))
    in_time = np.searchsorted(np.sort(time), time) * design.windows // len(codes)
    if (fewest := np.bincount(in_time, minlength=design.windows).min()) < _FEWEST_ROWS:
        raise DatasetError(
            f"one of its {design.windows} windows would have {fewest} rows, and each needs "
            f"{_FEWEST_ROWS}. Lower `drift.windows`."
        )
    parts = []
    for order, windows in zip(ORDERS, (in_time, rng.permutation(in_time)), strict=True):
        for window in range(design.windows):
            rows = rng.permutation(np.flatnonzero(windows == window))[: design.rows]
            role_positions = partition(codes[rows], list(ROLES.values()), rng)
            for role, positions in zip(ROLES, role_positions, strict=True):
                columns = {"order": order, "row": rows[positions], "window": window, "role": role}
                parts.append(pd.DataFrame(columns | {"truth": codes[rows[positions]]}))
    return pd.concat(parts).sort_values(["order", "row"], ignore_index=True)


def fit_number(order: str, window: int, windows: int) -> int:
    """Return the `fold` under which a fit's predictions are stored."""
    return ORDERS.index(order) * windows + window


def predicted_rows(rows: pd.DataFrame, window: int) -> pd.DataFrame:
    """Select a window's held-out rows and the next window, or for window 0 all later windows."""
    held_out = (rows["window"] == window) & (rows["role"] != "train")
    return rows[held_out | (rows["window"] == window + 1) | ((rows["window"] > 0) & (window == 0))]


def train_stream(
    dataset: Dataset,
    learners: list[Learner],
    limits: TrainingLimits,
    design: Drift,
    paths: tuple[disk.StrPath, disk.StrPath],
) -> None:
    """Write the windows and the predictions. A learner that fails once is left out of all."""
    windows = assign_windows(dataset, design, limits.seed)
    names = [learner.name for learner in learners]
    timed = replace(dataset, time=pd.Series(np.arange(len(dataset.target))))  # one class will do
    seconds: dict[str, list[float]] = {name: [] for name in names}
    failures: dict[str, str] = {}
    with (
        Trainer(timed, dataset.codes, limits) as trainer,
        prediction_writer(paths[1], names, dataset.classes) as write,
    ):
        for order, rows in windows.groupby("order"):
            for window in range(design.windows - 1):
                train = rows.query("window == @window and role == 'train'")["row"].to_numpy()
                test = predicted_rows(rows, window)["row"].to_numpy()
                outcomes: dict[str, list[FitOutcome]] = {}
                for learner in (each for each in learners if each.name not in failures):
                    try:
                        outcomes[learner.name] = [outcome := trainer.run(learner, train, test)]
                        seconds[learner.name].append(outcome.fit_seconds + outcome.predict_seconds)
                    except LearnerFailure as failure:
                        failures[learner.name] = failure.reason
                write(fit_number(order, window, design.windows), test, outcomes)
    usable = {
        name: float(np.median(times)) for name, times in seconds.items() if name not in failures
    }
    store.write_table(paths[0], windows, classes=dataset.classes, seconds=usable, failures=failures)
