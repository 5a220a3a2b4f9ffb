"""A trained ensemble as one sealed ONNX file, checked against PyTorch."""

import base64
import io
import logging
import warnings
from collections.abc import Iterable

import numpy as np
import onnx
import onnxscript.optimizer
import torch

from tecast.errors import ModelError
from tecast.forecasting.card import FORMAT_VERSION, ModelCard
from tecast.forecasting.inputs import NetworkInputs
from tecast.forecasting.model import CARD_KEY, Model, Prediction, sealed
from tecast.network.forecaster import Forecaster, batch_of_one
from tecast.training.ensemble import Ensemble
from tecast.training.recipe import Recipe

TOLERANCE_TECU = 0.01
# The exporter folds and renames weights, so the file also holds them as PyTorch had them.
_WEIGHTS_KEY = "torch_weights"


def export(ensemble: Ensemble, card: ModelCard, examples: list[NetworkInputs]) -> bytes:
    ensemble.network.load_state_dict(_halved(ensemble.network))
    for chatty in ("torch.onnx", "onnxscript"):
        logging.getLogger(chatty).setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            ensemble.eval().requires_grad_(False),
            kwargs=batch_of_one(examples[0]),
            output_names=Prediction._fields,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    # By default it would also store whole maps that are only a constant, broadcast.
    onnxscript.optimizer.optimize(program.model, output_size_limit=20_000)
    graph = program.model_proto
    _drop_debugging_notes(graph.graph)
    onnx.helper.set_model_props(
        graph, {CARD_KEY: card.model_dump_json(), _WEIGHTS_KEY: _weights_text(ensemble)}
    )
    content = sealed(graph.SerializeToString())
    gap = largest_difference(ensemble, Model(content, "the exported model", "cpu"), examples)
    if not gap <= TOLERANCE_TECU:
        raise ModelError(
            f"the export is {gap:.3f} TECU from PyTorch; the limit is {TOLERANCE_TECU}"
        )
    logging.getLogger(__name__).info("ONNX Runtime is within %.5f TECU of PyTorch", gap)
    return content


def require_trainable(model: Model) -> None:
    if model.card.format_version < FORMAT_VERSION:
        raise ModelError(
            f"{model.label}: is of format {model.card.format_version}, which still serves but is "
            "another network than this version trains: start `--from shipped` instead"
        )


def restore(model: Model) -> Ensemble:
    """A model file's networks in PyTorch again, to train on. No code in the file is run."""
    require_trainable(model)
    try:
        # How it was trained does not matter here, and those settings may since have changed.
        needed = {"seeds", "regression_share", "network"}
        recipe = Recipe(
            **{name: part for name, part in model.card.recipe.items() if name in needed}
        )
        ensemble = Ensemble(Forecaster(recipe.network, len(recipe.seeds)), recipe.regression_share)
        with np.load(io.BytesIO(base64.b64decode(model.metadata()[_WEIGHTS_KEY]))) as weights:
            ensemble.load_state_dict({name: torch.from_numpy(weights[name]) for name in weights})
    except (KeyError, ValueError, RuntimeError):
        raise ModelError(f"{model.label}: its weights do not fit this version's network") from None
    return ensemble.eval()


def _halved(module: torch.nn.Module, prefix: str = "") -> dict[str, torch.Tensor]:
    """Sixteen bits are plenty for trained weights, and keep their second copy small."""
    return {name: value.half() for name, value in module.state_dict(prefix=prefix).items()}


def _weights_text(ensemble: Ensemble) -> str:
    packed = io.BytesIO()
    weights = ensemble.state_dict() | _halved(ensemble.network, prefix="network.")
    np.savez(packed, allow_pickle=False, **{name: value.numpy() for name, value in weights.items()})
    return base64.b64encode(packed.getvalue()).decode()


@torch.no_grad()
def largest_difference(
    ensemble: Ensemble, model: Model, examples: Iterable[NetworkInputs]
) -> float:
    gaps = [
        np.abs(torch.cat(ensemble(**batch_of_one(inputs))).numpy() - model.predict(inputs)).max()
        for inputs in examples
    ]
    return float(np.max(gaps))


def _drop_debugging_notes(graph: onnx.GraphProto) -> None:
    """The exporter's stack traces would triple the file and give away the trainer's folders."""
    for part in (
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
