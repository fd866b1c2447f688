"""Detect and track ground targets in range-Doppler maps. docs/api.md describes these names.

Each is imported when first used, so that tracking does not wait for torch.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "radar.frame": "Frame",
    "radar.frame_files": "load_frame save_frame",
    "radar.cube": "frame_from_cube",
    "radar.tables": "read_table write_table",
    "simulate.physical": "Radar simulate_map",
    "simulate.scenario": "simulate_scenario",
    "simulate.sensor_model": "fit_sensor_model load_sensor_model",
    "study.batch": "BadFrames detect_frames",
    "study.own": "train_detector",
    "mixture.polar": "polar_mixture",
    "track.tracks": "track_detections",
    "evaluate.tracks": "score_tracks",
    "plots.maps": "plot_frame",
    "plots.tracks": "plot_tracks",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'rdmtrack' has no attribute {name!r}")
    return getattr(import_module(f"rdmtrack.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
