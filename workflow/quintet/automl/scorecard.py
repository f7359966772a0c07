"""Score a fit on its held-out rows under any decision rule, without training anything."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from quintet.automl.blocks import Blocks, make_blocks
from quintet.automl.finalists import Finalists
from quintet.automl.latest_rows import LatestRowsTrial
from quintet.automl.record import RaceRecord
from quintet.ensemble.assessment import Assessment, assess
from quintet.ensemble.combination import ALONE, Decision, Prediction, Threshold, decide
from quintet.ensemble.combiners.fitting import fit_ensemble
from quintet.ensemble.combiners.stacking import MetaOptions
from quintet.ensemble.decision_rule import DecisionRule, build_decision_rule
from quintet.ensemble.estimate import cheapest_class
from quintet.ensemble.labelled_predictions import LabelledPredictions
from quintet.ensemble.metrics import METRICS, decision_metrics
from quintet.ensemble.selectors.by_latency import LatencyBudget
from quintet.model.build import held_out_answers
from quintet.model.card import Estimate, Performance
from quintet.settings import Settings

ByBlock = Mapping[int, Prediction]


def _predict_alone(race: RaceRecord, name: str, blocks: Blocks, settings: Settings) -> ByBlock:
    """Predict each block by one learner, with a threshold fitted on the other blocks."""
    evidence = Finalists(race.splits, {name: race.held_out(name)}, {}).evidence(settings)
    return {
        number: fit_ensemble(ALONE, [0], validation, MetaOptions()).predict(test)
        for number, validation, test, _ in blocks.within_first(len(evidence.truth)).folds(evidence)
    }


@dataclass(frozen=True)
class Scorecard:
    """The held-out predictions of the chosen ensemble and of each learner.

    `chosen` and `learners` decide as suits the `metric`, and `fitted` is the model's threshold for
    that. A `rule` that asks for anything overrides them.
    """

    metric: str
    blocks: Blocks
    chosen: Assessment
    learners: Mapping[str, ByBlock]
    fitted: Threshold | None
    rule: DecisionRule
    latest: LatestRowsTrial | None = None

    @classmethod
    def of(
        cls,
        race: RaceRecord,
        settings: Settings,
        budget: LatencyBudget | None,
        threshold: Threshold | None,
    ) -> "Scorecard":
        evidence = race.finalists().evidence(settings)
        blocks = make_blocks(race.splits, settings.seed)
        chosen = assess(blocks.splits, blocks.folds(evidence), settings, budget)
        learners = {name: _predict_alone(race, name, blocks, settings) for name in race.tried}
        rule = build_decision_rule(settings, blocks.splits)
        return cls(settings.metric, blocks, chosen, learners, threshold, rule)

    def under(self, settings: Settings) -> "Scorecard":
        return replace(self, rule=build_decision_rule(settings, self.blocks.splits))

    @cached_property
    def _rows(self) -> np.ndarray:
        """The held-out rows' positions in the table, in the order of the race's evidence."""
        return np.asarray(self.blocks.splits.tested[np.concatenate(self.blocks.places).argsort()])

    @cached_property
    def _asked(self) -> Decision:
        probabilities = self.blocks.joined(self.chosen.ensemble).probabilities
        return self.rule.decision(probabilities, self.blocks.splits.weights_of(self._rows))

    @property
    def decision(self) -> Decision:
        return self._asked or self.fitted

    @cached_property
    def assessment(self) -> Assessment:
        return self.chosen.with_decision(self._asked) if self._asked else self.chosen

    @cached_property
    def diagnosis(self) -> LabelledPredictions:
        splits, prediction = self.blocks.splits, self.blocks.joined(self.assessment.ensemble)
        truth, weights = splits.truth[self._rows], splits.weights_of(self._rows)
        return LabelledPredictions(truth, prediction, splits.classes, self.rule.positive, weights)

    def learner_predictions(self, name: str) -> Prediction:
        """Return a finalist's held-out predictions under the model's decision rule."""
        return decide(self.blocks.joined(self.learners[name]).probabilities, self.decision)

    def learner_scores(self) -> pd.DataFrame:
        """Score each learner on the blocks that it was tested on, and the model on the same."""
        rows, metric, assessment = [], METRICS[self.metric], self.assessment
        for name, predictions in self.learners.items():
            if self._asked:
                predictions = {b: decide(p, self._asked) for b, (_, p) in predictions.items()}
            ensemble = {block: assessment.ensemble[block] for block in predictions}
            pairs = (predictions, metric), (ensemble, metric), (predictions, METRICS["accuracy"])
            rows.append([name, *(assessment.scored(*pair).value for pair in pairs)])
        return pd.DataFrame(rows, columns=["learner", "score", "ensemble_score", "accuracy"])

    def performance(self) -> Performance:
        rule, assessment, splits = self.rule, self.assessment, self.blocks.splits
        metrics = {name: METRICS[name] for name in ("accuracy", "log_loss", self.metric)}
        constant = cheapest_class(splits, rule.error_costs) if rule.error_costs else None
        estimates = {
            name: Estimate(**assessment.scores(metric, constant if name == "cost" else None))
            for name, metric in (
                metrics | decision_metrics(rule.positive, rule.error_costs)
            ).items()
        }
        return Performance(
            **rule.describe(self.decision)._asdict(),
            **assessment.findings(metrics[self.metric])._asdict(),
            estimate=estimates,
            cheapest_class=None if constant is None else splits.classes[constant],
            latest=self.latest.record(self.decision, metrics, estimates) if self.latest else None,
            held_out=held_out_answers(self.diagnosis),
        )
