"""ONNX Runtime on the device that was asked for, or a loud failure."""

import logging
import os
from typing import Any

from tecast.errors import ModelError

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
log = logging.getLogger(__name__)

# ONNX Runtime reports to Microsoft unless this is set before anything imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime  # noqa: E402


def open_session(content: bytes, source: str, device: str | None) -> Any:
    """`device` is auto, cuda or cpu; by default TECAST_DEVICE, or else auto."""
    device = (device or os.environ.get("TECAST_DEVICE") or "auto").lower()
    if device not in ("auto", "cuda", "cpu"):
        raise ModelError(f"TECAST_DEVICE must be auto, cuda or cpu, not {device!r}")
    try_cuda = device != "cpu" and CUDA in onnxruntime.get_available_providers()
    if device == "cuda" and not try_cuda:
        raise ModelError(
            "TECAST_DEVICE is cuda, but this ONNX Runtime has no CUDA: "
            "install onnxruntime-gpu in its place, as `make run GPU=1` does"
        )
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # The network's operations are too small to gain from a second thread.
    options.intra_op_num_threads = 1
    # The exporter has optimised the graph. Doing so again takes longer than a forecast.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # It would double the memory held, for no speed.
    if try_cuda:
        onnxruntime.preload_dlls()
    # TF32 would move the forecast by more than the 0.01 TECU that an export is held to.
    providers = [(CUDA, {"use_tf32": 0}), CPU] if try_cuda else [CPU]
    try:
        session = onnxruntime.InferenceSession(content, options, providers)
    except Exception as error:  # Its error classes share no other base.
        raise ModelError(f"{source}: cannot be loaded ({str(error).splitlines()[0]})") from None
    # CUDA is listed as available even when it cannot load; only the session knows.
    if try_cuda and CUDA not in session.get_providers():
        problem = "CUDA did not load: check the NVIDIA driver, CUDA 13 and cuDNN 9"
        if device == "cuda":
            raise ModelError(f"TECAST_DEVICE is cuda, but {problem}")
        log.warning("running on the CPU, because %s", problem)
    session.disable_fallback()
    return session
