"""Training windows, fitting and export to ONNX. Needs the `train` extra."""
