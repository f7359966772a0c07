"""Made-up predictions and tables, and their scores by scikit-learn."""

import numpy as np
import pandas as pd
from sklearn import metrics as reference


def case(seed, learners=None):
    draw = np.random.default_rng(seed)
    truth = draw.integers(3, size=150)
    guesses = draw.integers(3, size=(learners or 2 + seed % 6, 150))
    return np.where(draw.random(guesses.shape) < draw.random(150), truth, guesses), truth


OF_LABELS = {
    "accuracy": reference.accuracy_score,
    "balanced_accuracy": reference.balanced_accuracy_score,
    "mcc": reference.matthews_corrcoef,
}


AREAS = {"roc_auc": reference.roc_auc_score, "average_precision": reference.average_precision_score}


def by_scikit_learn(name, truth, labels, p, positive=None, weights=None):
    classes = np.arange(p.shape[1])
    if name in AREAS:
        wanted = classes if positive is None else [positive]
        return np.mean([AREAS[name](truth == c, p[:, c], sample_weight=weights) for c in wanted])
    if name == "f1":
        only = None if positive is None else [positive]
        return reference.f1_score(
            truth, labels, labels=only, average="macro", sample_weight=weights
        )
    if name in OF_LABELS:
        return OF_LABELS[name](truth, labels, sample_weight=weights)
    loss = reference.log_loss if name == "log_loss" else reference.brier_score_loss
    return loss(truth, p, labels=classes, sample_weight=weights)


def pool(seed, classes, learners=7, rows=120):
    """Probabilities in sixteenths, so that they tie, reach 0 and sum exactly."""
    draw = np.random.default_rng(seed)
    truth = draw.choice(
        classes, rows, p=np.arange(classes, 0, -1) ** 2 / sum(np.arange(classes + 1) ** 2)
    )
    odds = draw.random((learners, rows, classes)) + 0.4 * np.eye(classes)[truth]
    return truth, draw.multinomial(16, odds / odds.sum(axis=2, keepdims=True)) / 16


def patients(count=60, visits=5):
    """Measurements tell who the patient is, and nothing of the label."""
    draw = np.random.default_rng(0)
    who = draw.permutation(np.arange(count).repeat(visits))
    values = draw.normal(size=(count, 3))[who] + draw.normal(size=(len(who), 3)) / 100
    frame = pd.DataFrame(values.round(4), columns=list("abc"))
    return frame.assign(
        patient=[f"P{i}" for i in who], label=draw.choice(["ill", "well"], count)[who]
    )


def customers(rows=1200, seed=0, offset=-1.5):
    """Who leaves: mostly the new and the dear, and those on a monthly plan. `noise` is idle."""
    draw = np.random.default_rng(seed)
    tenure, plan = draw.integers(72, size=rows), draw.choice(["month", "year", "two years"], rows)
    frame = pd.DataFrame(
        {"tenure": tenure, "price": draw.normal(60, 15, rows).round(2), "plan": plan}
    )
    frame["spent"] = (tenure * frame["price"] * draw.uniform(0.9, 1.1, rows)).round()
    frame["noise"] = draw.normal(size=rows).round(3)
    odds = offset - (tenure - 36) / 14 + (frame["price"] - 60) / 20 + (plan == "month")
    return frame.assign(label=np.where(draw.logistic(size=rows) < odds, "yes", "no"))
