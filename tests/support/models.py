"""Model files that differ from the shipped one."""

import json

import onnx
from onnx import helper

from tecast.forecasting.model import CARD_KEY, SHIPPED_MODEL, sealed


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
