"""Table II: what each stage costs on one map, each measured alone in a new process."""

import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil
from torch.utils.flop_counter import FlopCounterMode

from rdmtrack.detect.cvae import cvae_path
from rdmtrack.detect.layers import Weights, linear
from rdmtrack.detect.learned import UNetDetector, UNetRecipe
from rdmtrack.detect.pipeline import load_pipeline
from rdmtrack.detect.stap import stap
from rdmtrack.simulate.physical import Radar
from rdmtrack.study.cache import Arrays
from rdmtrack.study.maps import draw_map
from rdmtrack.study.models import hybrid_weights, unet_weights, with_cvae
from rdmtrack.study.run import Run

STAGES = ["UNet", "UNet, doubling widths", "CVAE", "STAP + CFAR", "Hybrid, with its CVAE"]
COLUMNS = ["memory (GB)", "disk (MB)", "time (s)", "network GFLOPs"]


def _stage(name: str, unet: Path, hybrid: Path, radar: Radar) -> tuple[Callable, int]:
    """The work to time, and the bytes of its weights."""
    frame = draw_map("gaussian", "test", 0, radar)[0]
    if name == "STAP + CFAR":
        return partial(load_pipeline("cfar", 1e-6), frame), 0
    if name == "Hybrid, with its CVAE":
        size = hybrid.stat().st_size + cvae_path(hybrid).stat().st_size
        return partial(load_pipeline("hybrid", 1e-6, hybrid, "cpu"), frame), size
    if name == "UNet, doubling widths":  # untrained, which costs the same
        recipe = UNetRecipe(whitened=False, doubling=True)
        detector = UNetDetector(recipe.network().eval(), recipe)
        size = sum(4 * weights.numel() for weights in detector.network.parameters())
        return lambda: detector(stap(frame), np.inf), size
    pipeline = load_pipeline("unet", 1e-6, unet, "cpu")
    if name == "CVAE":
        return partial(pipeline.errors, pipeline.sight(stap(frame))), cvae_path(unet).stat().st_size
    return lambda: pipeline.sight(stap(frame)), unet.stat().st_size


def network_flops(work: Callable) -> int:
    """Multiplications and additions in the UNet's convolutions and the small networks' layers."""
    small = []

    def counted(weights: Weights, name: str, x: np.ndarray) -> np.ndarray:
        small.append(2 * len(x) * weights[f"{name}.weight"].size)
        return linear(weights, name, x)

    with (
        FlopCounterMode(display=False) as counter,
        patch("rdmtrack.detect.cvae.linear", counted),
        patch("rdmtrack.detect.hybrid.linear", counted),
    ):
        work()
    return counter.get_total_flops() + sum(small)


def _measure(name: str, unet: Path, hybrid: Path, radar: Radar) -> list[float]:
    work, size = _stage(name, unet, hybrid, radar)
    flops = network_flops(work)  # this call also warms the caches
    process, peak = psutil.Process(), 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while not peak or not running.done():
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.002)
    times = timeit.repeat(work, number=1, repeat=1)
    times += timeit.repeat(work, number=1, repeat=4 * (times[0] < 1))
    return [peak / 1e9, size / 1e6, float(np.median(times)), flops / 1e9]


def stage_costs(unet: Path, hybrid: Path, radar: Radar, stages: list[str]) -> Arrays:
    """One stage after another. Memory is the whole process's peak, Python and torch included."""
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        costs = [pool.submit(_measure, name, unet, hybrid, radar).result() for name in stages]
    return {"costs": np.array(costs)}


def cost_table(run: Run) -> pd.DataFrame:
    """On the CPU, in float32. The smoke profile measures one stage."""
    weights = with_cvae(run, unet_weights(run)), with_cvae(run, hybrid_weights(run))
    stages = STAGES[: run.profile.cost_stages]
    costs = run.each(stage_costs, [(*weights, run.profile.radar, stages)], local=True)[0]["costs"]
    return pd.DataFrame(costs, pd.Index(stages, name="stage"), COLUMNS)
