"""Replace ONNX Runtime's CPU wheel with the GPU one that pyproject.toml names.

Both write the same folder, so both are removed first.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

pip = [sys.executable, "-m", "pip", "--quiet"]
wanted = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["dependency-groups"]["gpu"]
subprocess.run([*pip, "uninstall", "--yes", "onnxruntime", "onnxruntime-gpu"], check=True)
subprocess.run([*pip, "install", *wanted], check=True)
