"""The best global hypothesis: leaves of the highest total score that share no detection."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components


def claims(trees: np.ndarray, history: np.ndarray) -> sparse.csc_array:
    """Which leaves (columns) claim which trees and detections (rows). Each may be taken once.

    `history` (n, depth) holds detection numbers, and negative numbers for none.
    """
    keys = np.c_[-1 - trees, history]
    held = np.c_[np.ones(len(trees), bool), history >= 0]
    rows = np.unique(keys[held], return_inverse=True)[1]
    return sparse.csc_array((np.ones(len(rows)), rows, np.r_[0, held.sum(1).cumsum()]))


def clusters(claimed: sparse.csc_array) -> np.ndarray:
    """A label (n,) for each leaf. Leaves of different clusters cannot conflict."""
    graph = sparse.block_array([[None, claimed.T], [claimed, None]])
    return connected_components(graph, directed=False)[1][: claimed.shape[1]]


def _pack(scores: np.ndarray, claimed: sparse.csc_array, whole: bool) -> np.ndarray:
    limits = LinearConstraint(claimed, ub=1)
    options = {"mip_rel_gap": 0, "presolve": whole}
    return milp(
        -scores, constraints=limits, bounds=Bounds(0, 1), integrality=whole, options=options
    ).x


def best_hypothesis(scores: np.ndarray, trees: np.ndarray, history: np.ndarray) -> np.ndarray:
    """The indices of the chosen leaves, at most one of each tree.

    The linear relaxation nearly always has a whole-number answer, which is then the best. Only
    the clusters where it does not are solved again as integer programs.
    """
    useful = np.flatnonzero(scores > 0)
    if not len(useful):
        return useful
    scores, claimed = scores[useful], claims(trees[useful], history[useful])
    taken = _pack(scores, claimed, whole=False)
    split = np.abs(taken - taken.round()) > 1e-6
    if split.any():
        labels = clusters(claimed)
        for label in np.unique(labels[split]):
            members = np.flatnonzero(labels == label)
            taken[members] = _pack(scores[members], claimed[:, members], whole=True)
    return useful[taken > 0.5]
