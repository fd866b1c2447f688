"""Weights on disk: safetensors, with the recipe that made them in the header."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from rdmtrack.radar.files import whole

FORMAT = 1
SHIPPED = Path(__file__).parents[1] / "data"


def save_weights(path: Path, kind: str, tensors: dict[str, np.ndarray], **notes: Any) -> None:
    """Write `tensors`, with `notes` as JSON."""
    header = json.dumps({"format": FORMAT, "kind": kind, **notes})
    dense = {name: tensor.copy(order="C") for name, tensor in tensors.items()}
    with whole(path) as partial:
        partial.write_bytes(save(dense, {"rdmtrack": header}))


def fingerprint(path: Path) -> str:
    """A file's SHA-256, by which a CVAE knows the detector that it was trained on."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def load_weights(path: Path, *kinds: str) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The tensors and notes of a file, which must hold one of these `kinds` of model."""
    try:
        with safe_open(path, "numpy") as file:
            notes = json.loads((file.metadata() or {}).get("rdmtrack", "{}"))
            if notes.get("kind") in kinds and notes.get("format") == FORMAT:
                return {name: file.get_tensor(name) for name in file.keys()}, notes  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise ValueError(f"{path}: not readable as safetensors weights: {error}") from error
    raise ValueError(f"{path}: not rdmtrack {' or '.join(kinds)} weights of format {FORMAT}")
