"""Compile a fitted model to one ONNX graph, from raw columns to the answer."""
