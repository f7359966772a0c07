"""A compiled model in ONNX Runtime, on one thread."""

import json
import os
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quintet.data.columns.reader import ColumnReader
from quintet.errors import QuintetError
from quintet.model.serving.feed import Feed, Inputs

_BLOCK_ROWS = 256  # so that a kernel's distances stay in the processor's cache
Answer = tuple[np.ndarray, np.ndarray]  # labels, and probabilities in the order of the classes


class Compiled(NamedTuple):
    """The `content` of `model.onnx`, and a quicker `entry` to it.

    The file takes an input per column, which costs more than a small model's own work. It is two
    protobuf messages in a row, which any reader merges: the front that gathers the columns, and
    the rest. Putting `entry["prefix"]` in place of the first `entry["skip"]` bytes gives the same
    graph without its front. `entry["inputs"]` names what that one takes.
    """

    content: bytes
    entry: dict[str, Any]

    @property
    def without_front(self) -> bytes:
        return bytes.fromhex(self.entry["prefix"]) + self.content[self.entry["skip"] :]


def session_of(content: bytes) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # it is read once, by the import
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


class Runtime:
    """Called with rows as a user gives them."""

    def __init__(self, compiled: Compiled, reader: ColumnReader) -> None:
        if not isinstance(reader, ColumnReader):  # a pickle of format 2 brings its own class
            reader = ColumnReader(**vars(reader))
        self.compiled, self.reader = compiled, reader
        self._feed = Feed(reader, compiled.entry["inputs"])
        self._session = session_of(compiled.without_front)
        self._outputs = [output.name for output in self._session.get_outputs()]
        classes = json.loads(self._session.get_modelmeta().custom_metadata_map["classes"])
        self.classes = np.array(classes, object if isinstance(classes[0], str) else None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Runtime, (self.compiled, self.reader)

    def _block(self, inputs: Inputs) -> Any:
        try:
            return self._session.run(self._outputs, inputs)
        except Exception as error:  # the runtime's exceptions have no common base
            if any(own.dtype == float and not np.isfinite(own).all() for own in inputs.values()):
                raise QuintetError("A learner of this model takes no gaps. Fill them.") from error
            raise

    def _run(self, inputs: Inputs) -> Answer:
        rows = len(next(iter(inputs.values())))
        if not rows:
            return self.classes[:0], np.empty((0, len(self.classes)))
        if rows <= _BLOCK_ROWS:
            labels, given = self._block(inputs)
        else:
            blocks = [
                {name: values[start : start + _BLOCK_ROWS] for name, values in inputs.items()}
                for start in range(0, rows, _BLOCK_ROWS)
            ]
            labels, given = map(np.concatenate, zip(*map(self._block, blocks), strict=True))
        given = given.astype(float)
        given /= np.add.reduce(given, 1, keepdims=True)
        return labels, given

    def answer(self, features: pd.DataFrame) -> Answer:
        """For a table that has been read."""
        return self._run(self._feed.typed(features))

    def __call__(self, rows: Any, accept_shift: bool = False) -> Answer:
        return self._run(self._feed(rows, accept_shift))
