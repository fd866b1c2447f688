"""The best global hypothesis: leaves of the highest total score that share no detection."""

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse.csgraph import connected_components

MOST_NODES = 200  # of one integer program, so that a pile-up cannot stall a scan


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
    rows, n = claimed.shape
    starts = np.pad(claimed.indptr, (0, rows), mode="edge")
    graph = sparse.csr_array((claimed.data, claimed.indices + n, starts), (n + rows, n + rows))
    return connected_components(graph, directed=False)[1][:n]


def _pack(scores: np.ndarray, claimed: sparse.csc_array, whole: bool) -> np.ndarray:
    limits = {"constraints": LinearConstraint(claimed, ub=1), "bounds": Bounds(0, 1)}
    options = {"mip_rel_gap": 0, "presolve": whole, "node_limit": MOST_NODES}
    return milp(-scores, integrality=whole, options=options, **limits).x


def best_hypothesis(scores: np.ndarray, trees: np.ndarray, history: np.ndarray) -> np.ndarray:
    """The indices of the chosen leaves, at most one of each tree.

    Where each tree's best leaf conflicts with no other's, that is the answer. The other clusters
    go to the linear relaxation, which nearly always has a whole-number answer, and so the best.
    Only those where it does not are solved again as integer programs.
    """
    useful = np.flatnonzero(scores > 0)
    useful = useful[np.lexsort((-scores[useful], trees[useful]))]
    scores, trees, history = scores[useful], trees[useful], history[useful]
    taken = (np.diff(trees, prepend=-1) > 0).astype(float)
    wanted = np.sort(history[taken > 0], axis=None)
    disputed = wanted[1:][(wanted[1:] == wanted[:-1]) & (wanted[1:] >= 0)]
    if len(disputed):
        claimed = claims(trees, history)
        labels = clusters(claimed)
        hard = np.flatnonzero(np.isin(labels, labels[np.isin(history, disputed).any(1)]))
        taken[hard] = _pack(scores[hard], claimed[:, hard], whole=False)
        for label in np.unique(labels[np.abs(taken - taken.round()) > 1e-6]):
            members = np.flatnonzero(labels == label)
            taken[members] = _pack(scores[members], claimed[:, members], whole=True)
    return useful[taken > 0.5]
