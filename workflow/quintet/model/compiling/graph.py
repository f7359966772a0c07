"""Write an ONNX graph step by step. A step that was written before is not written again."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import AttributeProto, helper, numpy_helper

from quintet.model.card import GraphEntry

ML, MICROSOFT = "ai.onnx.ml", "com.microsoft"
OPSETS = {"": 18, ML: 3}
_IR_VERSION = 8  # that of those operator sets, so that older runtimes open the file
_PRODUCER = "quintet"
_WIDEST_PRODUCT = 200  # a product's cost grows with the width, unlike a gather's; by judgement
_LIST_FIELDS = {"f": "floats", "i": "ints", "U": "strings", "O": "strings"}


class Unconvertible(Exception):
    """An error that says what cannot be put in a graph."""


def _attribute(name: str, value: Any) -> AttributeProto:
    """Make an attribute, from an array at once: `make_attribute` would test every item's type."""
    if not isinstance(value, np.ndarray):
        return helper.make_attribute(name, value)
    field, items = _LIST_FIELDS[value.dtype.kind], value.tolist()
    items = list(map(str.encode, items)) if field == "strings" else items
    attribute = AttributeProto(name=name, type=getattr(AttributeProto, field.upper()))
    getattr(attribute, field).extend(items)
    return attribute


def _tensor_type(kind: Any) -> int:
    return int(helper.np_dtype_to_tensor_dtype(np.dtype(kind)))


def _every_node(nodes: Iterable[onnx.NodeProto]) -> Iterator[onnx.NodeProto]:
    for node in nodes:
        yield node
        for attribute in node.attribute:
            yield from _every_node(attribute.g.node)


class Graph:
    """An ONNX graph under construction, whose own names differ from those that are `taken`.

    Values are named by strings. Any other operand is a constant: float32 unless it has a type.
    """

    def __init__(self, taken: Sequence[str] = ()) -> None:
        self._prefix = "~" * (1 + max((name.count("~") for name in taken), default=0))
        self._nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: dict[bytes, onnx.TensorProto] = {}
        self._written: dict[bytes, list[str]] = {}
        self._opsets, self._count = dict(OPSETS), 0
        self._front: list[onnx.NodeProto] = []
        self._entries: dict[str, onnx.ValueInfoProto] = {}

    def fresh_name(self) -> str:
        self._count += 1
        return f"{self._prefix}{self._count}"

    def column(self, name: str, kind: Any, description: str) -> str:
        """Declare an input of the shape (rows, 1)."""
        info = helper.make_tensor_value_info(name, _tensor_type(kind), ["rows", 1], description)
        self._inputs.append(info)
        return name

    def end_front(self) -> None:
        """Set the steps so far apart, as those that a caller who comes by an `entry` leaves out."""
        self._front, self._nodes, self._written = self._nodes, [], {}

    def entry(self, role: str, value: str, kind: Any, width: int) -> None:
        info = helper.make_tensor_value_info(value, _tensor_type(kind), ["rows", width])
        self._entries[role] = info

    def _operand(self, value: Any) -> str:
        if isinstance(value, str):
            return value
        typed = isinstance(value, np.ndarray | np.generic)
        tensor = numpy_helper.from_array(np.asarray(value, None if typed else np.float32))
        key = hashlib.sha1(tensor.SerializeToString()).digest()
        tensor.name = self.fresh_name()
        return str(self._constants.setdefault(key, tensor).name)

    def multi_output(
        self, count: int, kind: str, *operands: Any, domain: str = "", **attributes: Any
    ) -> list[str]:
        """Add an operator that has `count` outputs, and return their names."""
        node = helper.make_node(kind, list(map(self._operand, operands)), [], domain=domain)
        node.attribute.extend(_attribute(name, value) for name, value in attributes.items())
        key = hashlib.sha1(node.SerializeToString()).digest()
        if key not in self._written:
            self._written[key] = [self.fresh_name() for _ in range(count)]
            node.output.extend(self._written[key])
            self._nodes.append(node)
            self._opsets.setdefault(domain, 1)
        return self._written[key]

    def __call__(self, kind: str, *operands: Any, **attributes: Any) -> str:
        return self.multi_output(1, kind, *operands, **attributes)[0]

    def cast(self, value: str, kind: Any) -> str:
        return self("Cast", value, to=_tensor_type(kind))

    def clip(self, value: str, least: Any, most: Any) -> str:
        return self("Min", self("Max", value, least), most)

    def columns(self, matrix: str, positions: Any) -> str:
        return self("Gather", matrix, np.asarray(positions, np.int64), axis=1)

    def repeated(self, matrix: str, width: int, positions: np.ndarray, offsets: Any) -> str:
        """Take columns of a matrix without gaps, minus `offsets`. A product beats gathering."""
        offsets = np.asarray(offsets, np.float32)
        if width > _WIDEST_PRODUCT:
            return self("Sub", self.columns(matrix, positions), offsets)
        return self("Gemm", matrix, np.eye(width, dtype=np.float32)[:, positions], -offsets)

    def one_hot(self, codes: str, count: int) -> str:
        column = self("Unsqueeze", codes, np.array([1]))
        return self.cast(self("Equal", column, np.arange(count)), np.float32)

    def row_sums(self, value: str) -> str:
        return self("ReduceSum", value, np.array([1]))

    def side_by_side(self, *blocks: str | None) -> str:
        """Concatenate the columns of those blocks that are not None."""
        present = [block for block in blocks if block]
        return present[0] if len(present) == 1 else self("Concat", *present, axis=1)

    def lookup(self, value: str, table: dict[Any, int], default: int) -> str:
        """Map a value through a `table` whose keys are texts or whole numbers."""
        texts = isinstance(next(iter(table)), str)
        keys = np.array(list(table), object if texts else np.int64)
        attributes = {"keys_strings" if texts else "keys_int64s": keys}
        attributes["values_int64s"] = np.array(list(table.values()), np.int64)
        return self("LabelEncoder", value, domain=ML, default_int64=default, **attributes)

    def only_if(self, condition: str, write: Callable[[], str], otherwise: str) -> str:
        """Add a branch of floats, whose steps `write` adds and which run only on the condition."""
        outer, branches = (self._nodes, self._written), {}
        for name, write_branch in (("then", write), ("else", lambda: self("Identity", otherwise))):
            self._nodes, self._written = [], dict(outer[1])
            result = helper.make_tensor_value_info(write_branch(), onnx.TensorProto.FLOAT, None)
            branches[f"{name}_branch"] = helper.make_graph(self._nodes, name, [], [result])
        self._nodes, self._written = outer
        return self("If", condition, **branches)

    def each_row(self, matrix: str, write: Callable[[str], str], width: int) -> str:
        """Add a loop over a matrix's rows, whose body `write` adds and gives `width` floats."""
        count = self("Squeeze", self("Shape", matrix, end=1))
        outer = self._nodes, self._written
        number, cond_in = (self.fresh_name() for _ in "ab")
        self._nodes, self._written = [], dict(outer[1])
        row, cond_out = write(self("Gather", matrix, number)), self("Identity", cond_in)
        info = helper.make_tensor_value_info
        inputs = [info(number, _tensor_type(np.int64), []), info(cond_in, _tensor_type(bool), [])]
        outputs = [info(cond_out, _tensor_type(bool), []), info(row, _tensor_type("f4"), [width])]
        body = helper.make_graph(self._nodes, "row", inputs, outputs)
        self._nodes, self._written = outer
        return self("Loop", count, np.True_, body=body)

    def include(self, model: onnx.ModelProto, value: str) -> list[str]:
        """Feed a value to another converter's model. Returns its outputs."""
        part = onnx.compose.add_prefix(model, f"{self.fresh_name()}:").graph
        self._nodes += [helper.make_node("Identity", [value], [part.input[0].name]), *part.node]
        self._constants |= {tensor.name.encode(): tensor for tensor in part.initializer}
        self._opsets = {opset.domain: opset.version for opset in model.opset_import} | self._opsets
        return [output.name for output in part.output]

    def model(
        self, outputs: dict[str, tuple[str, Any, list[Any]]], metadata: dict[str, str]
    ) -> tuple[bytes, GraphEntry]:
        """Serialise the graph as one message. `outputs` gives each one's value, type and shape."""
        results, behind_front = [], []
        for name, (value, kind, shape) in outputs.items():
            while any(name == column.name for column in self._inputs):
                name += "_"
            results.append(helper.make_tensor_value_info(name, _tensor_type(kind), shape))
            in_front = any(value in node.output for node in self._front)
            nodes = self._front if in_front else self._nodes
            nodes.append(helper.make_node("Identity", [value], [name]))
            behind_front += [] if in_front else results[-1:]
        opsets = [helper.make_opsetid(*opset) for opset in self._opsets.items()]

        def serialised(graph: onnx.GraphProto) -> bytes:
            model = helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION)
            helper.set_model_props(model, metadata)
            return bytes(model.SerializeToString())

        constants = list(self._constants.values())
        whole = [*self._front, *self._nodes], _PRODUCER, self._inputs, results, constants
        content = serialised(helper.make_graph(*whole))
        used = {name for node in _every_node(self._nodes) for name in node.input}
        entries = {role: info for role, info in self._entries.items() if info.name in used}
        ends = serialised(onnx.GraphProto(input=entries.values(), output=behind_front))
        middle = helper.make_graph(self._nodes, _PRODUCER, [], [], constants)
        body = middle.SerializeToString()
        wrapped = onnx.ModelProto(graph=middle).SerializeToString()
        return content, GraphEntry(
            prefix=(ends + wrapped.removesuffix(body)).hex(),
            skip=(skip := content.index(body)),
            end=skip + len(body),
            inputs={role: info.name for role, info in entries.items()},
        )
