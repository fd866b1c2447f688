"""Detection against false alarms, counted by peak (the benchmark) or by pixel (the paper)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

TOLERANCE = 1.5  # cells, on both axes
KEPT = 2000  # false scores kept one by one; the rest are thinned


def match(
    places: np.ndarray, scores: np.ndarray, truth: np.ndarray, shape: Sequence[int]
) -> np.ndarray:
    """For each true target (k, 2), the index (k,) of the peak (n, 2) that finds it, or -1.

    Peaks choose in order of score, each its nearest free target. Both axes wrap at `shape`.
    """
    box = np.array(shape, float)
    peak_tree, truth_tree = (KDTree(x % box % box, boxsize=box) for x in (places, truth))
    pairs = peak_tree.sparse_distance_matrix(truth_tree, TOLERANCE, np.inf, output_type="ndarray")
    found, used = np.full(len(truth), -1), set()
    for peak, target, _ in pairs[np.lexsort((pairs["v"], -scores[pairs["i"]]))]:
        if found[target] < 0 and peak not in used:
            found[target] = peak
            used.add(peak)
    return found


@dataclass(frozen=True)
class Roc:
    """Scores of the targets, and of everything else, over one or more maps."""

    hits: np.ndarray  # (k,) each target's score, -inf if no peak found it
    false: np.ndarray  # (n,) false alarms' scores, highest first
    weights: np.ndarray  # (n,) how many false alarms each stands for
    cells: float  # in which a false alarm could arise

    @classmethod
    def of(cls, hits: np.ndarray, false: np.ndarray, cells: float) -> "Roc":
        """Keep the highest false scores whole, and the rest at ranks 0.5% apart."""
        thinned = np.geomspace(KEPT, max(len(false), KEPT), 1400).round().astype(int)
        ranks = np.union1d(np.arange(1, KEPT), thinned)
        ranks = ranks[ranks <= len(false)]
        return cls(hits, np.sort(false)[::-1][ranks - 1], np.diff(ranks, prepend=0), cells)

    @classmethod
    def pool(cls, parts: Sequence["Roc"]) -> "Roc":
        """One curve from many maps."""
        hits, false, weights = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("hits", "false", "weights")
        )
        order = np.argsort(-false)
        return cls(hits, false[order], weights[order], sum(part.cells for part in parts))

    def threshold(self, rate: np.ndarray | float) -> np.ndarray:
        """The lowest threshold that at most `rate` false alarms a cell exceed."""
        allowed = np.searchsorted(self.weights.cumsum(), rate * self.cells, side="right")
        if not len(self.false):
            return np.full(np.shape(rate), -np.inf)
        return self.false[np.minimum(allowed, len(self.false) - 1)]

    def recall(self, threshold: np.ndarray | float) -> np.ndarray:
        """The share of targets that score above `threshold`."""
        return 1 - np.searchsorted(np.sort(self.hits), threshold, side="right") / len(self.hits)

    def false_alarms(self, threshold: np.ndarray | float) -> np.ndarray:
        """The number of false alarms that score above `threshold`."""
        return np.r_[0, self.weights.cumsum()][np.searchsorted(-self.false, -np.asarray(threshold))]

    def precision(self, threshold: np.ndarray | float) -> np.ndarray:
        """The share of what scores above `threshold` that is a target; 1 where nothing does."""
        false = self.false_alarms(threshold)
        return 1 - false / np.maximum(false + self.recall(threshold) * len(self.hits), 1)

    def found_at(self, rate: np.ndarray | float) -> np.ndarray:
        """The share of targets found at `rate` false alarms a cell."""
        return self.recall(self.threshold(rate))

    def precision_at(self, recall: float) -> float:
        """Precision at the highest threshold that reaches `recall`."""
        weakest = np.quantile(self.hits, 1 - recall, method="lower")
        return float(self.precision(np.nextafter(weakest, -np.inf)))


def _regions(
    hits: np.ndarray,
    columns: np.ndarray,
    false: np.ndarray,
    at: np.ndarray,
    endo: np.ndarray,
    rows: int,
) -> dict[str, Roc]:
    """Curves for the whole map and each side of the divide, from scores and their columns."""
    masks = {"all": np.ones_like(endo), "endo": endo, "exo": ~endo}
    return {
        name: Roc.of(hits[mask[columns]], false[mask[at]], rows * mask.sum())
        for name, mask in masks.items()
    }


def _columns(places: np.ndarray, endo: np.ndarray) -> np.ndarray:
    return places[:, 1].round().astype(int) % len(endo)


def peak_roc(
    places: np.ndarray, scores: np.ndarray, truth: np.ndarray, endo: np.ndarray, rows: int
) -> dict[str, Roc]:
    """The benchmark's count for one map: a peak finds a target once, or is a false alarm."""
    found = match(places, scores, truth, (rows, len(endo)))
    false = np.setdiff1d(np.arange(len(scores)), found)
    hits = np.append(scores, -np.inf)[found]
    at = _columns(places[false], endo)
    return _regions(hits, _columns(truth, endo), scores[false], at, endo, rows)


def pixel_roc(
    image: np.ndarray, truth: np.ndarray, endo: np.ndarray, excused: int
) -> dict[str, Roc]:
    """The paper's count for one map: each target's nearest pixel against all other pixels.

    Pixels within `excused` cells of a target's are not counted: its main lobe lights them.
    """
    rows, columns = truth[:, 0].round().astype(int).clip(0, len(image) - 1), _columns(truth, endo)
    labels = np.zeros(image.shape, bool)
    labels[rows, columns] = True
    clear = ~ndimage.maximum_filter(labels, 2 * excused + 1, mode=("constant", "wrap"))
    at = np.broadcast_to(np.arange(len(endo)), image.shape)[clear]
    return _regions(image[rows, columns], columns, image[clear], at, endo, len(image))
