"""A compiled model in ONNX Runtime, on one thread."""

import json
from itertools import chain
from typing import Any

import numpy as np
import onnxruntime
import pandas as pd

from quintet.data.reader import ColumnReader
from quintet.serving.feed import Feed, Inputs

_BLOCK_ROWS = 256  # so that a kernel's distances stay in the processor's cache
Answer = tuple[np.ndarray, np.ndarray]  # labels, and probabilities in the order of the classes


class Runtime:
    """Called with rows as a user gives them. `content` is that of `model.onnx`."""

    def __init__(self, content: bytes, reader: ColumnReader) -> None:
        self.content, self.reader, self._feed = content, reader, Feed(reader)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._outputs = [output.name for output in self._session.get_outputs()]
        classes = json.loads(self._session.get_modelmeta().custom_metadata_map["classes"])
        self.classes = np.array(classes, object if isinstance(classes[0], str) else None)

    def __reduce__(self) -> tuple[Any, ...]:
        return Runtime, (self.content, self.reader)

    def _block(self, numbers: np.ndarray, texts: np.ndarray) -> Answer:
        feed = dict(zip(self._feed.names, chain(numbers, texts), strict=True))
        labels, given = self._session.run(self._outputs, feed)
        return labels, given

    def _run(self, inputs: Inputs) -> Answer:
        rows = inputs.numbers.shape[1]
        if not rows:
            return self.classes[:0], np.empty((0, len(self.classes)))
        if rows <= _BLOCK_ROWS:
            labels, given = self._block(*inputs)
        else:
            blocks = [slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS)]
            answers = [self._block(inputs.numbers[:, b], inputs.texts[:, b]) for b in blocks]
            labels, given = map(np.concatenate, zip(*answers, strict=True))
        given = given.astype(float)
        given /= np.add.reduce(given, 1, keepdims=True)
        return labels, given

    def answer(self, features: pd.DataFrame) -> Answer:
        """For a table that has been read."""
        return self._run(self._feed.typed(features))

    def __call__(self, rows: Any) -> Answer:
        return self._run(self._feed(rows))
