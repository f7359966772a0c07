"""Put classifiers that were fitted elsewhere together as one."""

from typing import Any

import numpy as np
import pandas as pd

from quintet.combiners.fitting import fit_ensemble
from quintet.combiners.stacking import MetaOptions
from quintet.data.record import Columns
from quintet.evidence import Evidence
from quintet.learners.member import Member
from quintet.model.classifier import EnsembleClassifier


def tidier(features: pd.DataFrame) -> Columns:
    """A fitted first step that reads later frames as this one."""
    return Columns.learn(features)[0]


def assemble(
    fitted: dict[int, Any],
    names: list[str],
    members: list[int],
    combiner: str,
    evidence: Evidence,
    meta: MetaOptions,
    features: Any,
    labels: np.ndarray,
) -> EnsembleClassifier:
    """`fitted[i]` is learner i, predicting positions in the sorted distinct `labels`.

    `evidence` holds held-out predictions in the same coding. `names` and `features` are not used.
    """
    ensemble, codes = fit_ensemble(combiner, members, evidence, meta), np.arange(evidence.classes)
    chosen = {i: Member(fitted[i], codes, len(codes)) for i in ensemble.members}
    return EnsembleClassifier(ensemble, chosen, np.unique(labels))
