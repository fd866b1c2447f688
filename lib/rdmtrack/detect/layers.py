"""The layers of the two small networks, as functions of a dict of weights.

They take NumPy's arrays or torch's alike. Training needs torch's gradients, but detection then
starts without importing torch, which would take longer than the detection itself.
"""

import sys
from typing import Any

Array = Any  # NumPy's or torch's
Weights = dict[str, Array]


def library(x: Array) -> Any:
    """The module, numpy or torch, that `x` belongs to."""
    return sys.modules[type(x).__module__]


def part(weights: Weights, name: str) -> Weights:
    """The weights of one part of a network, by their names within it."""
    return {k.removeprefix(f"{name}."): v for k, v in weights.items() if k.startswith(f"{name}.")}


def standardise(weights: Weights, x: Array) -> Array:
    """Inputs (n, k) to zero mean and unit spread, clipped to the range that training saw."""
    return ((x - weights["standardise.centre"]) / weights["standardise.scale"]).clip(-6, 6)


def linear(weights: Weights, name: str, x: Array) -> Array:
    """x W^T + b, laid out by columns: NumPy is slow over short rows."""
    return (weights[f"{name}.weight"] @ x.T).T + weights[f"{name}.bias"]


def normalise(weights: Weights, name: str, x: Array) -> Array:
    """Layer normalisation of each row of (n, k)."""
    x = x - x.mean(-1, keepdims=True)
    x = x / ((x * x).mean(-1, keepdims=True) + 1e-5) ** 0.5
    return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]


def silu(x: Array) -> Array:
    """x times its sigmoid, in a form that cannot overflow."""
    return x / 2 * (1 + library(x).tanh(x / 2))


def softplus(x: Array) -> Array:
    """log(1 + e^x)."""
    return library(x).logaddexp(x, 0 * x)
