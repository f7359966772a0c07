"""Put fitted members together as one stock scikit-learn classifier."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from quintet.combiners.stacking import MetaOptions, fit_stack
from quintet.evidence import Evidence


def tidier(features: pd.DataFrame) -> Any:
    """A fitted first step that puts columns in training order and spells coded categories alike.

    pandas turns the codes 1 and 2 into 1.0 and 2.0 as soon as a column has a gap.
    """

    def step(function: Any = None, **arguments: Any) -> FunctionTransformer:
        return FunctionTransformer(function, kw_args=arguments, feature_names_out="one-to-one")

    words = features.select_dtypes(exclude="number")
    whole = {
        name: r"^(-?\d+)\.0$" for name, column in words.items() if not _declares_fractions(column)
    }
    steps = [step(pd.DataFrame.astype, dtype=dict.fromkeys(words, "str"))]
    if whole:
        steps.append(step(pd.DataFrame.replace, to_replace=whole, value=r"\1", regex=True))
    columns = ColumnTransformer(
        [("features", make_pipeline(*steps), list(features))], verbose_feature_names_out=False
    )
    return columns.set_output(transform="pandas").fit(features)


def _declares_fractions(column: pd.Series) -> bool:
    return any(isinstance(value, str) and value.endswith(".0") for value in column.unique())


def _with_probabilities(member: Any, features: Any, codes: np.ndarray) -> Any:
    """A member without usable probabilities becomes certain of its label, as in selection."""
    if hasattr(member, "predict_proba") and np.isfinite(member.predict_proba(features)).all():
        return member
    steps = member.steps if isinstance(member, Pipeline) else [("learner", member)]
    inputs = Pipeline(steps[:-1]).transform(features) if steps[:-1] else features
    # A bag of one learner that cannot give probabilities reports its vote as 0 and 1.
    learner = steps[-1][1]
    hidden = VotingClassifier([("learner", FrozenEstimator(learner))]).fit(inputs, codes)
    voter = BaggingClassifier(FrozenEstimator(hidden), 1, bootstrap=False, random_state=0)
    return Pipeline([*steps[:-1], ("voter", voter.fit(inputs, codes))])


def _meta_learner(combiner: str, evidence: Evidence, members: list[int], meta: MetaOptions) -> Any:
    stack = fit_stack(combiner, evidence, members, meta)
    if stack.in_weka:
        from quintet.model.weka import WekaModel

        return WekaModel.of(
            stack.model, None, np.arange(stack.classes), stack.words, 0, meta.weka_jar
        )
    if not stack.one_hot:
        return stack.model
    encoder = OneHotEncoder(
        categories=[np.arange(stack.classes)] * len(members), sparse_output=False
    )
    return make_pipeline(encoder.fit(evidence.labels[members].T), stack.model)


def assemble(
    fitted: dict[int, Any],
    names: list[str],
    members: list[int],
    combiner: str,
    evidence: Evidence,
    meta: MetaOptions,
    features: Any,
    labels: np.ndarray,
) -> Any:
    """`fitted[i]` is learner i, predicting positions in the sorted distinct `labels`.

    `evidence` holds held-out predictions in the same coding, for a meta-learner to learn from.
    """
    counts, codes = Counter(members), np.unique(labels, return_inverse=True)[1]
    if combiner == "soft_vote":
        fitted = {i: _with_probabilities(fitted[i], features, codes) for i in counts}
    named = [(f"{i}-{names[i]}".replace("__", "_"), FrozenEstimator(fitted[i])) for i in counts]
    if combiner in ("vote", "soft_vote"):
        voting = "hard" if combiner == "vote" else "soft"
        model = VotingClassifier(named, voting=voting, weights=list(counts.values()))
    else:
        final = FrozenEstimator(_meta_learner(combiner, evidence, list(counts), meta))
        model = StackingClassifier(named, final, cv="prefit", stack_method="predict")
    return model.fit(features, labels)
