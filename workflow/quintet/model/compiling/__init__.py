"""A fitted model as one ONNX graph, from raw columns to the answer."""
