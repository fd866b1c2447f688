"""Weights on disk: safetensors, with the recipe that made them in the header."""

import hashlib
import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from rdmtrack.radar.files import whole

FORMAT = 1
SHIPPED = Path(__file__).parents[1] / "data"


def save_weights(path: Path, kind: str, tensors: dict[str, Tensor], **notes: Any) -> None:
    """Write `tensors`, with `notes` as JSON."""
    header = json.dumps({"format": FORMAT, "kind": kind, **notes})
    with whole(path) as partial:
        partial.write_bytes(
            save({k: v.cpu().contiguous() for k, v in tensors.items()}, {"rdmtrack": header})
        )


def fingerprint(path: Path) -> str:
    """A file's SHA-256, by which a CVAE knows the detector that it was trained on."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def load_weights(path: Path, *kinds: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and notes of a file, which must hold one of these `kinds` of model."""
    try:
        with safe_open(path, "pt") as file:
            notes = json.loads((file.metadata() or {}).get("rdmtrack", "{}"))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (SafetensorError, OSError) as error:
        raise ValueError(f"{path}: not readable as safetensors weights: {error}") from error
    if notes.get("kind") not in kinds or notes.get("format") != FORMAT:
        raise ValueError(f"{path}: not rdmtrack {' or '.join(kinds)} weights of format {FORMAT}")
    return tensors, notes
