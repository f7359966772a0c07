"""Hold the examples of calling a model that its page shows."""

from quintet.model.card import Card

_SHELL = """\
quintet predict . new.csv --probabilities --reasons 3 -o predictions.csv
quintet check . new.csv"""
_PYTHON = """\
import pandas as pd
import quintet

model, rows = quintet.load("."), pd.read_csv("new.csv")
print(model.predict(rows), model.predict_proba(rows), model.reasons(rows))"""
_ONNX = """\
import onnxruntime
import pandas as pd

session = onnxruntime.InferenceSession("model.onnx")
rows = pd.read_csv("new.csv", dtype=str, keep_default_na=False)
inputs = {}
for column in session.get_inputs():
    cells = rows[[column.name]]
    if column.type == "tensor(double)":  # give dates as days since 1970, and times as seconds
        inputs[column.name] = cells.mask(cells == "").to_numpy(float)
    else:
        inputs[column.name] = cells.to_numpy(object)
labels, probabilities, unusual_cells = session.run([], inputs)
print(labels)"""


def usage_examples(card: Card) -> dict[str, str]:
    examples = {"From a shell": _SHELL, "From Python": _PYTHON}
    return examples | ({"With ONNX Runtime alone": _ONNX} if card.onnx.compiled else {})
