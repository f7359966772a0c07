"""The released place of `quintet.data.recording`."""

from quintet.data.recording import PredictionFile, WriteFold, prediction_writer

__all__ = ["PredictionFile", "WriteFold", "prediction_writer"]
