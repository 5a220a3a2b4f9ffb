"""Observed maps -> network inputs -> ONNX Runtime -> a checked run."""
