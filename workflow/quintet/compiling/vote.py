"""The whole model as a graph: the vote, its gates, the memory and the answer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from quintet import store
from quintet.compiling.columns import Cells, read_columns
from quintet.compiling.graph import Graph, Unconvertible
from quintet.compiling.learners import member_probabilities
from quintet.data.reader import ColumnReader
from quintet.ensemble import Ensemble, Threshold
from quintet.learners.member import Member
from quintet.model import memory
from quintet.model.classifier import EnsembleClassifier
from quintet.model.folder import PRODUCER
from quintet.serving.runtime import Compiled

_LABEL_TYPES = {"b": bool, "i": np.int64, "u": np.int64, "f": float}


@dataclass(frozen=True)
class _Answers:
    """What the members say of some rows. `known` has those that were asked already."""

    graph: Graph
    cells: Cells
    members: Mapping[int, Member]
    names: Sequence[str]
    known: dict[int, str]

    def probabilities(self, learner: int) -> str:
        if learner not in self.known:
            try:
                given = member_probabilities(self.members[learner], self.graph, self.cells)
            except Unconvertible as why:
                raise Unconvertible(f"learner '{self.names[learner]}' {why}") from None
            self.known[learner] = given
        return self.known[learner]

    def part(self, rows: str) -> "_Answers":
        known = {i: self.graph("Gather", given, rows) for i, given in self.known.items()}
        return replace(self, cells=self.cells.of_rows(self.graph, rows), known=known)


def _vote(graph: Graph, ensemble: Ensemble, answers: _Answers) -> str:
    shares = np.divide(ensemble.weights, sum(ensemble.weights)).tolist()
    given = list(map(answers.probabilities, ensemble.members))
    mean = given[0]
    if len(given) > 1:
        mean = graph("Sum", *(graph("Mul", *pair) for pair in zip(given, shares, strict=True)))
    if ensemble.calibration is None:
        return mean
    raised = graph("Pow", mean, ensemble.calibration.power)
    if ensemble.calibration.factors:
        raised = graph("Mul", raised, ensemble.calibration.factors)
    return graph("Div", raised, graph.row_sums(raised))


def _gated(graph: Graph, ensemble: Ensemble, answers: _Answers) -> str:
    if not ensemble.gates:
        return _vote(graph, ensemble, answers)
    gate, rest = ensemble.gates[0], replace(ensemble, gates=ensemble.gates[1:])
    given = _vote(graph, gate.ensemble, answers)
    cuts = graph("Gather", gate.cuts, graph("ArgMax", given, axis=1, keepdims=0))
    doubtful = graph("Less", graph("ReduceMax", given, np.array([1]), keepdims=0), cuts)
    places = graph("Transpose", graph("NonZero", doubtful))

    def asked_further() -> str:
        later = answers.part(graph("Reshape", places, np.array([-1])))
        return graph("ScatterND", given, places, _gated(graph, rest, later))

    return graph.only_if(graph.cast(graph("Size", places), bool), asked_further, given)


def _recalled(graph: Graph, known: memory.Memory, cells: Cells, probabilities: str) -> str:
    key_of, parts = known.key_of, []
    if cells.numbers:
        scaled = graph("Mul", cells.numbers, np.array(list(key_of.scales.values())))
        within = graph("Clip", scaled, np.float64(-memory.FARTHEST), np.float64(memory.FARTHEST))
        steps = graph(
            "Where", graph("IsNaN", scaled), np.float64(memory.GAP), graph("Round", within)
        )
        parts.append(graph.cast(steps, np.int64))
    if cells.ids:
        codes = np.concatenate([key_of.codes(*column) for column in cells.values.items()])
        parts.append(graph("Gather", codes, cells.ids))
    keys = graph("MatMul", graph.side_by_side(*parts), key_of.factors[:, None])
    kinds, kind_of = np.unique(known.counts, axis=0, return_inverse=True)
    kind = graph.lookup(keys, dict(zip(known.keys.tolist(), kind_of + 1, strict=True)), 0)
    counts = graph("GatherND", np.pad(kinds, ((1, 0), (0, 0))), kind)
    total = graph("Add", counts, graph("Mul", probabilities, known.prior_rows))
    return graph("Div", total, graph.row_sums(total))


def _decided(graph: Graph, probabilities: str, threshold: Threshold | None, classes: int) -> str:
    if threshold is not None:
        own = graph.columns(probabilities, [threshold.positive])
        sign = graph("Where", graph("Less", own, threshold.cut), -2, 2)
        lift = graph("Mul", sign, np.eye(classes, dtype=np.float32)[threshold.positive])
        probabilities = graph("Add", probabilities, lift)
    return graph("ArgMax", probabilities, axis=1, keepdims=0)


def compile_model(
    reader: ColumnReader, model: EnsembleClassifier, names: Sequence[str]
) -> Compiled:
    """The content of `model.onnx`, for a soft vote. `names` are the learners', by position."""
    if "" in reader.features:
        raise Unconvertible("a column has no name")
    labels = np.array(model.labels.tolist())
    if not (labels.dtype.kind in "Ubiuf" and model.labels.dtype.kind in "OUbiuf"):
        raise Unconvertible("its labels are neither text, numbers nor booleans")
    labels = labels.astype(_LABEL_TYPES.get(labels.dtype.kind, object))
    graph, ensemble = Graph(list(reader.features)), model.ensemble
    cells = read_columns(graph, reader)
    given = _gated(graph, ensemble, _Answers(graph, cells, model.members, names, {}))
    if model.memory is not None:
        given = _recalled(graph, model.memory, cells, given)
    said = graph("Gather", labels, _decided(graph, given, ensemble.threshold, len(labels)))
    order = np.argsort(labels)
    ordered = given if (np.diff(order) > 0).all() else graph.columns(given, order)
    return graph.model(
        {
            "label": (said, labels.dtype, ["rows"]),
            "probabilities": (ordered, np.float32, ["rows", len(labels)]),
        },
        {"format": str(store.FORMAT), "classes": json.dumps(np.sort(labels).tolist())},
        PRODUCER,
    )
