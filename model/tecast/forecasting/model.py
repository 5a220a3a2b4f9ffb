"""A model file, checked and running under ONNX Runtime."""

import hashlib
import json
import os
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tecast.errors import ModelError
from tecast.files import read_capped
from tecast.forecasting.card import FORMAT_VERSION, ModelCard
from tecast.forecasting.inputs import NetworkInputs, no_indices
from tecast.forecasting.runtime import open_session
from tecast.maps.dataset import LAT, LON, Floats, distinct_nodes

SHIPPED_MODEL = Path(__file__).with_name("shipped.onnx")
CARD_KEY = "tecast"
MAX_BYTES = 256 * 2**20

# The file ends in one more ONNX metadata entry, spelled out here as protobuf: the SHA-256 of all
# that precedes it. A changed weight would otherwise load, and forecast nonsense.
_SEAL_PREFIX = b"\x72\x4a\x0a\x06sha256\x12\x40"
_SEAL_BYTES = len(_SEAL_PREFIX) + 64


class Prediction(NamedTuple):
    """Each is (time, lat, lon) in TECU, at the layout's output times and distinct nodes."""

    vtec: Floats
    rms: Floats
    regression: Floats  # The linear baseline, fitted to the same days as the network.


class Model:
    def __init__(self, content: bytes, source: str, device: str | None = None) -> None:
        if content[-_SEAL_BYTES:] != _seal(memoryview(content)[:-_SEAL_BYTES]):
            raise ModelError(f"{source}: is damaged or not a tecast model: its checksum is wrong")
        self.content, self.id = content, model_id(content)
        self._source, self._device = source, device
        self.card = _card(self.metadata(), source)
        self.provider: str = self._session.get_providers()[0]
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._require_card_to_fit()

    def _require_card_to_fit(self) -> None:
        layout = self.card.layout
        older_maps = layout.history_days * layout.maps_per_day - layout.input_maps
        stated = {"maps": layout.input_maps, "older_maps": older_maps}
        stated |= {"kp": len(no_indices(layout)["kp"])}
        stated |= dict.fromkeys(Prediction._fields, layout.output_maps)
        arrays = [*self._session.get_inputs(), *self._session.get_outputs()]
        lengths = {array.name: array.shape[1:2] for array in arrays}
        if wrong := [name for name in stated if lengths.get(name, [0]) != [stated[name]]]:
            raise ModelError(
                f"{self._source}: is for other maps than its card says: see its {', '.join(wrong)}"
            )

    @cached_property
    def _session(self) -> Any:
        return open_session(self.content, self._source, self._device)

    def unload(self) -> None:
        """Give back the runtime's memory until the next prediction."""
        vars(self).pop("_session", None)

    @property
    def label(self) -> str:
        return f"{self.card.name} {self.id}"

    def metadata(self) -> dict[str, str]:
        entries: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        return entries

    def predict(self, inputs: NetworkInputs) -> Prediction:
        if not self.card.uses_indices:
            inputs = inputs | no_indices(self.card.layout)
        batch = {name: inputs[name][np.newaxis] for name in self._inputs}
        return Prediction(*(output[0] for output in self._session.run(Prediction._fields, batch)))


def load_model(path: str | os.PathLike[str] | None = None, device: str | None = None) -> Model:
    """Open a model file; by default the one that ships with tecast."""
    if path is None:
        return _shipped(device)
    return Model(read_capped(path, MAX_BYTES, ModelError), os.fspath(path), device)


def model_id(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]


def sealed(onnx_bytes: bytes) -> bytes:
    return onnx_bytes + _seal(onnx_bytes)


def _seal(onnx_bytes: bytes | memoryview) -> bytes:
    return _SEAL_PREFIX + hashlib.sha256(onnx_bytes).hexdigest().encode()


@cache
def _shipped(device: str | None) -> Model:
    return load_model(SHIPPED_MODEL, device)


def _card(metadata: dict[str, str], source: str) -> ModelCard:
    try:
        fields = json.loads(metadata[CARD_KEY])
        version = fields["format_version"]
        card = ModelCard.model_validate(fields) if 1 <= version <= FORMAT_VERSION else None
    except (KeyError, TypeError, ValueError):
        raise ModelError(f"{source}: has no valid tecast model card") from None
    if not card:
        raise ModelError(
            f"{source}: has format {version}, but this tecast reads 1 to {FORMAT_VERSION}"
        )
    if not all(map(np.array_equal, card.layout.nodes(), (LAT, distinct_nodes(LON)))):
        grid = f"latitudes {card.layout.lat} and longitudes {card.layout.lon}"
        raise ModelError(f"{source}: is for other maps than tecast's, with {grid}")
    return card
