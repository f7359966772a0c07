"""Fit and time Weka's learners in one JVM per process, through JPype."""

import ctypes
import os
import resource
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from time import thread_time
from typing import Any

import numpy as np
import pandas as pd
import psutil

from quintet.errors import QuintetError, brief
from quintet.learners.learner import Learner, LearnerFailure
from quintet.learners.outcome import FitOutcome

DEBIAN_JAR = "/usr/share/java/weka.jar"
# A nominal attribute's rarest values beyond this many are read as missing. The limit was chosen by
# judgement, and trades detail against time and memory.
MAX_VALUES = 256
INSTALL = (
    "Install Weka 3.6 and Java (`apt install weka`, or set `weka_jar` to a weka.jar), "
    "and JPype (`pip install jpype1`)."
)

# By default a JVM reserves 1 GB for classes and 240 MB for compiled code, and glibc 64 MB a thread.
_SMALL_JVM_OPTIONS = ("-Xss8m", "-XX:CompressedClassSpaceSize=32m", "-XX:ReservedCodeCacheSize=48m")
_M_ARENA_MAX = -8  # from glibc's malloc.h
_NON_HEAP_MB = 550  # the small JVM takes 400 as it starts; the rest is for Python to grow in
_MIN_HEAP_MB = 32  # chosen by judgement: with less, a clear error is better than a start
_jvm_pid: int | None = None  # the process that started the JVM


def _memory_options(heap_mb: int) -> list[str]:
    """Fit the JVM into the address space that `ulimit -v` or SGE's `h_vmem` leaves, if limited."""
    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if limit == resource.RLIM_INFINITY:
        return [f"-Xmx{heap_mb}m", "-Xss16m"]
    room = (limit - psutil.Process().memory_info().vms) // 2**20 - _NON_HEAP_MB
    if room < _MIN_HEAP_MB:
        raise QuintetError(
            f"Weka cannot start in {limit // 2**20} MB of address space. Raise `ulimit -v`, or "
            f"the job's memory, by at least {_MIN_HEAP_MB - room} MB."
        )
    if room < heap_mb:
        print(f"Limited address space cuts Java's heap to {room} MB.", file=sys.stderr)
    with suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    return [f"-Xmx{min(heap_mb, room)}m", *_SMALL_JVM_OPTIONS]


def start(jar: str | None, heap_mb: int = 2000) -> None:
    """Start this process's JVM, once. A fork of this process can neither use it nor start one."""
    global _jvm_pid
    path = Path(jar or DEBIAN_JAR)
    if not path.is_file():
        raise QuintetError(f"{path}: Weka is not there. {INSTALL}")
    if find_spec("jpype") is None:
        raise QuintetError(f"Weka's learners need JPype. {INSTALL}")
    import jpype

    if _jvm_pid not in (None, os.getpid()):
        raise QuintetError(
            "Weka cannot run in a fork of a process that has started Java, as loading a Weka "
            "model does. Train in a new process."
        )
    if jpype.isJVMStarted():
        return
    options = [*_memory_options(heap_mb), "-XX:+UseSerialGC", "-XX:ActiveProcessorCount=1"]
    try:
        jpype.startJVM(*options, "-Djava.awt.headless=true", classpath=[str(path)], interrupt=False)
        _jvm_pid = os.getpid()
        java("weka.core.Instances")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise QuintetError(f"{path}: Weka did not start ({brief(error)}). {INSTALL}") from None


def java(name: str) -> Any:
    import jpype

    return jpype.JClass(name)


def build(learner: Learner) -> Any:
    # Setting an empty list of options is what the command line does, and for a few learners
    # that differs from the constructor's defaults.
    options = java("weka.core.Utils").splitOptions(learner.options)
    return java("weka.classifiers.Classifier").forName(learner.path, options)


def serialise(classifier: Any) -> bytes:
    stream = java("java.io.ByteArrayOutputStream")()
    java("weka.core.SerializationHelper").write(stream, classifier)
    return bytes(stream.toByteArray())


def deserialise(content: bytes, jar: str | None) -> Any:
    start(jar)
    return java("weka.core.SerializationHelper").read(java("java.io.ByteArrayInputStream")(content))


def nominal_values(features: pd.DataFrame) -> dict[str, list[str]]:
    """List each categorical column's values in declared order, or the most frequent if many."""
    values = {}
    for name, column in features.select_dtypes("category").items():
        declared = column.cat.categories
        if len(declared) > MAX_VALUES:
            declared = column.value_counts().index[:MAX_VALUES]
        values[name] = list(declared) or ["?"]
    return values


def encode(features: pd.DataFrame, values: dict[str, list[str]]) -> np.ndarray:
    """Encode a table as Weka does: numbers, positions of nominal values, and NaN for missing."""
    matrix = np.empty(features.shape)
    for i, (name, column) in enumerate(features.items()):
        if name in values:
            positions = pd.Index(values[name]).get_indexer(column.astype("str"))
            matrix[:, i] = np.where(positions < 0, np.nan, positions)
        else:
            matrix[:, i] = column
    return matrix


def instances(
    matrix: np.ndarray,
    values: list[list[str]],
    classes: list[str],
    labels: np.ndarray | None = None,
    weights: np.ndarray | None = None,
) -> Any:
    """Build a Weka table.

    `values` gives each column's nominal values, and none if it is numeric. They must be the file's
    own words, because some learners seed themselves from a row's text.
    """
    import jpype

    vector, attribute = java("weka.core.FastVector"), java("weka.core.Attribute")
    attributes = vector()
    for i, words in enumerate([*values, classes]):
        nominal = vector()
        for word in words:
            nominal.addElement(word)
        attributes.addElement(attribute(f"a{i}", nominal) if words else attribute(f"a{i}"))
    table = java("weka.core.Instances")("data", attributes, len(matrix))
    table.setClassIndex(len(values))
    rows = np.column_stack([matrix, np.full(len(matrix), np.nan) if labels is None else labels])
    instance = java("weka.core.Instance")
    for i, row in enumerate(jpype.JArray.of(np.ascontiguousarray(rows, float))):
        table.add(instance(1.0 if weights is None else float(weights[i]), row))
    return table


def distributions(model: Any, table: Any, fallback: int) -> tuple[np.ndarray, int]:
    """Predict probabilities, and count the rows where the model abstained and got `fallback`."""
    probabilities = np.empty((table.numInstances(), table.numClasses()))
    for i in range(len(probabilities)):  # copied at once, because LBR reuses the array it returns
        probabilities[i] = memoryview(model.distributionForInstance(table.instance(i)))
    total = probabilities.sum(axis=1)
    abstained = ~(np.isfinite(total) & (total > 0))
    probabilities[abstained] = np.eye(probabilities.shape[1])[fallback]
    return probabilities / probabilities.sum(axis=1, keepdims=True), int(abstained.sum())


def restrict_to_classes(
    predicted: np.ndarray, positions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Reduce Weka's distributions to labels and probabilities over the classes that have rows.

    Weka works on the declared classes, of which ours are at `positions`, and gives a tie to the one
    declared first.
    """
    declared_order = np.argsort(positions)
    probabilities = predicted[:, positions] + np.finfo(float).tiny
    labels = declared_order[probabilities[:, declared_order].argmax(axis=1)]
    normalised = probabilities / probabilities.sum(axis=1, keepdims=True)
    return labels.astype(np.int16), normalised.astype(np.float32)


class WekaEngine:
    """An engine that fits Weka learners on splits of one data set.

    Times are the calling thread's, so they leave out the JVM's compiler and garbage collector.
    """

    def __init__(
        self,
        features: pd.DataFrame,
        labels: np.ndarray,
        classes: list[str],
        declared: list[str],
        weights: np.ndarray | None = None,
    ) -> None:
        self.features, self.declared, self._weights = features, declared, weights
        self.positions = pd.Index(declared).get_indexer(classes)
        self.labels = self.positions[labels]
        self._split = b""
        self._tables: tuple[Any, Any] = (None, None)

    def run(self, learner: Learner, train: np.ndarray, test: np.ndarray) -> FitOutcome:
        split = train.tobytes() + b"|" + test.tobytes()
        if split != self._split:
            values = nominal_values(self.features.iloc[train])
            matrix = encode(self.features, values)
            words = [values.get(name, []) for name in self.features]
            weights = None if self._weights is None else self._weights[train]
            training = instances(matrix[train], words, self.declared, self.labels[train], weights)
            self._tables = training, instances(matrix[test], words, self.declared)
            self._split = split
        training, held_out = (java("weka.core.Instances")(table) for table in self._tables)
        model = build(learner)
        takes_weights = isinstance(model, java("weka.core.WeightedInstancesHandler"))
        if self._weights is not None and not takes_weights:
            raise LearnerFailure("unsupported", "it takes no weights of rows")
        commonest = int(np.bincount(self.labels[train]).argmax())
        try:
            began = thread_time()
            model.buildClassifier(training)
            middle = thread_time()
            predicted, abstained = distributions(model, held_out, commonest)
            end = thread_time()
        except java("java.lang.OutOfMemoryError"):
            raise LearnerFailure("memory", "exhausted the Java heap") from None
        except java("weka.core.WekaException") as error:
            reason = str(error.getMessage()).rpartition(": ")[2]
            raise LearnerFailure("unsupported", reason) from None
        labels, probabilities = restrict_to_classes(predicted, self.positions)
        return FitOutcome(
            labels, probabilities, middle - began, end - middle, end - began, abstained
        )
