"""Compile the whole model: the vote or the stack, its gates and the answer."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from quintet import store
from quintet.data.reader import RowReader
from quintet.ensemble.combination import ALONE, Decision, Ensemble, ErrorCosts
from quintet.ensemble.combiners.logistic_stack import LogisticStack
from quintet.learners.member import Member
from quintet.model.card import GraphEntry
from quintet.model.classifier import EnsembleClassifier
from quintet.model.compiling.front import InputNodes, read_columns
from quintet.model.compiling.graph import Graph, Unconvertible
from quintet.model.compiling.learners import compile_member
from quintet.model.compiling.stacks import compile_meta_learner

_LABEL_TYPES = {"b": bool, "i": np.int64, "u": np.int64, "f": float}


@dataclass(frozen=True)
class _MemberNodes:
    """The members' nodes for some rows. `outputs` has the probabilities compiled so far."""

    graph: Graph
    cells: InputNodes
    members: Mapping[int, Member]
    names: Sequence[str]
    outputs: dict[int, str]
    codes: dict[int, Callable[[], str]]

    def probabilities(self, learner: int) -> str:
        if learner not in self.outputs:
            try:
                nodes = compile_member(self.members[learner], self.graph, self.cells)
            except Unconvertible as why:
                raise Unconvertible(f"learner '{self.names[learner]}' {why}") from None
            self.codes[learner], self.outputs[learner] = nodes
        return self.outputs[learner]

    def labels_of(self, learner: int) -> str:
        """Add a member's class codes for all rows. Only an ensemble without gates asks."""
        self.probabilities(learner)
        return self.codes[learner]()

    def part(self, rows: str) -> "_MemberNodes":
        outputs = {i: self.graph("Gather", node, rows) for i, node in self.outputs.items()}
        return replace(self, cells=self.cells.of_rows(self.graph, rows), outputs=outputs)


def _vote(graph: Graph, ensemble: Ensemble, answers: _MemberNodes) -> str:
    if isinstance(stack := ensemble.rule, LogisticStack):
        inputs = graph.side_by_side(*map(answers.probabilities, ensemble.members))
        slopes, biases = (array.astype(np.float32) for array in (stack.slopes, stack.biases))
        return graph("Softmax", graph("Gemm", inputs, slopes, biases))
    if ensemble.rule is not None:
        raise Unconvertible("its combiner is your own code")
    if ensemble.meta is not None:
        columns = (
            graph("Unsqueeze", answers.labels_of(i), np.array([1])) for i in ensemble.members
        )
        return compile_meta_learner(ensemble.meta, graph, graph.side_by_side(*columns))
    if ensemble.combiner == "vote":
        votes = [graph.one_hot(answers.labels_of(i), ensemble.classes) for i in ensemble.members]
    else:
        votes = list(map(answers.probabilities, ensemble.members))
    mean, total = votes[0], sum(ensemble.weights)
    if len(votes) > 1:  # whole weights are summed first, so that a tie stays one
        mean = graph("Sum", *(graph("Mul", *p) for p in zip(votes, ensemble.weights, strict=True)))
        mean = mean if np.isclose(total, 1) else graph("Div", mean, total)
    if ensemble.calibration is None:
        return mean
    raised = graph("Pow", mean, ensemble.calibration.power)
    if ensemble.calibration.factors:
        raised = graph("Mul", raised, ensemble.calibration.factors)
    return graph("Div", raised, graph.row_sums(raised))


def _gated_vote(graph: Graph, ensemble: Ensemble, answers: _MemberNodes) -> str:
    if not ensemble.gates:
        return _vote(graph, ensemble, answers)
    gate, rest = ensemble.gates[0], replace(ensemble, gates=ensemble.gates[1:])
    probabilities = _vote(graph, gate.ensemble, answers)
    cuts = graph("Gather", gate.cuts, graph("ArgMax", probabilities, axis=1, keepdims=0))
    doubtful = graph("Less", graph("ReduceMax", probabilities, np.array([1]), keepdims=0), cuts)
    rows = graph("Transpose", graph("NonZero", doubtful))

    def answer_doubtful() -> str:
        later = answers.part(graph("Reshape", rows, np.array([-1])))
        return graph("ScatterND", probabilities, rows, _gated_vote(graph, rest, later))

    return graph.only_if(graph.cast(graph("Size", rows), bool), answer_doubtful, probabilities)


def _apply_decision(graph: Graph, probabilities: str, decision: Decision, classes: int) -> str:
    if isinstance(decision, ErrorCosts):
        probabilities = graph("Mul", probabilities, decision.costs)
    elif decision is not None:
        positive = graph.columns(probabilities, [decision.positive])
        sign = graph("Where", graph("Less", positive, decision.cut), -2, 2)
        lift = graph("Mul", sign, np.eye(classes, dtype=np.float32)[decision.positive])
        probabilities = graph("Add", probabilities, lift)
    return graph("ArgMax", probabilities, axis=1, keepdims=0)


def compile_model(
    reader: RowReader, model: EnsembleClassifier, names: Sequence[str]
) -> tuple[bytes, GraphEntry]:
    """Give the content of `model.onnx` and its entry. `names` are the learners', by position."""
    if "" in reader.schema.names:
        raise Unconvertible("a column has no name")
    labels = np.array(model.labels.tolist())
    if not (labels.dtype.kind in "Ubiuf" and model.labels.dtype.kind in "OUbiuf"):
        raise Unconvertible("its labels are neither text, numbers nor booleans")
    labels = labels.astype(_LABEL_TYPES.get(labels.dtype.kind, object))
    graph, ensemble = Graph(reader.schema.names), model.ensemble
    cells, unusual = read_columns(graph, reader)
    answers = _MemberNodes(graph, cells, model.members, names, {}, {})
    probabilities = _gated_vote(graph, ensemble, answers)
    if ensemble.combiner == ALONE and ensemble.decision is None:
        codes = answers.labels_of(ensemble.members[0])
    else:
        codes = _apply_decision(graph, probabilities, ensemble.decision, len(labels))
    predictions = graph("Gather", labels, codes)
    order = np.argsort(labels)
    ordered = probabilities if (np.diff(order) > 0).all() else graph.columns(probabilities, order)
    return graph.model(
        {
            "label": (predictions, labels.dtype, ["rows"]),
            "probabilities": (ordered, np.float32, ["rows", len(labels)]),
            "unusual": (unusual, np.int64, ["rows"]),
        },
        {
            k: json.dumps(v)
            for k, v in store.with_format({"classes": np.sort(labels).tolist()}).items()
        },
    )
