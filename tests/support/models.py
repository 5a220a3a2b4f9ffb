"""Model files that differ from the shipped one, and the forecast that pins each down."""

import json
import lzma
from datetime import date

import onnx
from onnx import helper

from support import ROOT
from support.files import simulated_maps
from tecast import forecast
from tecast.forecasting.model import CARD_KEY, SHIPPED_MODEL, sealed

PINNED = ROOT / "tests/forecasting/pinned-forecasts.json"


def format_1_model():
    """A tiny network that version 0.1.0 trained on simulated maps."""
    return lzma.decompress((ROOT / "tests/forecasting/model-0.1.0.onnx.xz").read_bytes())


def pinned_values(model=None, indices=None, **options):
    """A few cells of a forecast from ten days of simulated maps."""
    maps = simulated_maps(date(2026, 7, 1), date(2026, 7, 10))
    run = forecast(maps, indices, model=model, **options)
    return [run[name].values[::6, 5::15, ::24].ravel().tolist() for name in ("vtec", "rms")]


def altered_model(path, *, factor=1.0, **card_changes):
    """The shipped model with its TEC multiplied by `factor`."""
    model = onnx.load(SHIPPED_MODEL)
    last = next(node for node in model.graph.node if "vtec" in node.output)
    last.output[0] = "unaltered"
    model.graph.initializer.append(
        helper.make_tensor("factor", onnx.TensorProto.FLOAT, [], [factor])
    )
    model.graph.node.append(helper.make_node("Mul", ["unaltered", "factor"], ["vtec"]))
    card = json.loads(next(entry.value for entry in model.metadata_props if entry.key == CARD_KEY))
    helper.set_model_props(model, {CARD_KEY: json.dumps(card | card_changes)})
    path.write_bytes(sealed(model.SerializeToString()))
    return path
