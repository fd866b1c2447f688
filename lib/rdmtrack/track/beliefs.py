"""What is believed of many targets: for each, a mixture over parts of an arc and modes of motion.

Most beliefs have one part. A track born of a curved measurement has several, until they merge.
"""

from dataclasses import dataclass

import numpy as np

from rdmtrack.track.kalman import blend, outer

TINY = 1e-30  # the least weight of a mode
NEGLIGIBLE = 1e-5  # a part lighter than this is dropped
MERGE_COST = 0.002  # nats that a merge may lose
MOST_PARTS = 24


def runs(first: np.ndarray, last: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every pair (k, i) with first[k] <= i < last[k]."""
    k = np.repeat(np.arange(len(first)), last - first)
    return k, np.arange(len(k)) + (last - np.cumsum(last - first))[k]


@dataclass(frozen=True)
class Beliefs:
    """The parts of n beliefs, end to end. Each belief's weights sum to 1 over parts and modes."""

    owner: np.ndarray  # (parts,) ascending, 0 to n - 1
    weight: np.ndarray  # (parts, modes)
    mean: np.ndarray  # (parts, modes, 6)
    covariance: np.ndarray  # (parts, modes, 6, 6)

    def __len__(self) -> int:
        return int(self.owner[-1]) + 1 if len(self.owner) else 0

    def __getitem__(self, which: np.ndarray) -> "Beliefs":
        owner, parts = runs(*np.searchsorted(self.owner, [which, which + 1]))
        return self.parts(parts, owner)

    def parts(self, which: np.ndarray, owner: np.ndarray | None = None) -> "Beliefs":
        """These parts alone, perhaps with new owners."""
        owner = self.owner[which] if owner is None else owner
        return Beliefs(owner, self.weight[which], self.mean[which], self.covariance[which])

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum (parts, ...) over each belief's parts, to (n, ...)."""
        if len(self) == len(values):
            return values
        return np.add.reduceat(values, np.searchsorted(self.owner, np.arange(len(self))))

    def normalised(self) -> tuple["Beliefs", np.ndarray]:
        """The beliefs with weights that sum to 1, and what they summed to (n,)."""
        sums = self.total(self.weight.sum(1)).clip(1e-300)
        weight = (self.weight / sums[self.owner, None]).clip(TINY)
        return Beliefs(self.owner, weight, self.mean, self.covariance), sums

    def by_part(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each part's weight (parts,), mean and covariance, over its modes."""
        mean, covariance = blend(self.weight[:, None], self.mean, self.covariance)
        return self.weight.sum(1), mean[:, 0], covariance[:, 0]

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each belief's mean (n, 6) and covariance (n, 6, 6)."""
        weight, mean, covariance = self.by_part()
        centre = self.total(weight[:, None] * mean)
        spread = covariance + outer(mean - centre[self.owner])
        return centre, self.total(weight[:, None, None] * spread)

    def estimates(self, platform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A state (n, 6) for each belief, and the mean square error (n, 6, 6) about it.

        The mean of an arc lies inside it, so the state is moved out to the expected range.
        """
        state, spread = self.moments()
        if len(state) == len(self.owner):
            return state, spread
        weight, mean, covariance = self.by_part()
        sight, out = mean[:, :2] - platform[:2], state[:, :2] - platform[:2]
        ground, across = np.hypot(*sight.T), sight[:, ::-1] * [1, -1]
        sag = np.einsum("ni,nij,nj->n", across, covariance[:, :2, :2], across) / (2 * ground**3)
        stretch = self.total(weight * (ground + sag)) / np.hypot(*out.T) - 1
        shift = np.pad(out * (stretch * (np.bincount(self.owner) > 1))[:, None], ((0, 0), (0, 4)))
        return state + shift, spread + outer(shift)


def joined(groups: list[Beliefs]) -> Beliefs:
    """One group's beliefs after another's."""
    starts = np.cumsum([0, *map(len, groups)])
    owner = np.concatenate([g.owner + start for g, start in zip(groups, starts, strict=False)])
    fields = zip(*((g.weight, g.mean, g.covariance) for g in groups), strict=True)
    return Beliefs(owner, *map(np.concatenate, fields))


def _merge_costs(beliefs: Beliefs, left: np.ndarray) -> np.ndarray:
    """Runnalls' bound on the KL divergence lost by merging each part of `left` with the next."""
    pairs = beliefs.parts(np.c_[left, left + 1].ravel()).by_part()
    weight, mean, covariance = (x.reshape(-1, 2, *x.shape[1:]) for x in pairs)
    both = blend(weight[:, None], mean, covariance)[1]
    return (weight * (np.linalg.slogdet(both)[1] - np.linalg.slogdet(covariance)[1])).sum(1) / 2


def merged(beliefs: Beliefs, platform: np.ndarray) -> Beliefs:
    """Fewer parts: the negligible ones go, and neighbours along the arc merge where that is cheap.

    Pruning alone, or merging to one, would leave a belief surer than it should be.
    """
    if len(beliefs) == len(beliefs.owner):
        return beliefs
    kept = np.flatnonzero(beliefs.weight.sum(1) > NEGLIGIBLE)
    sight, owner = (beliefs.mean[kept, 0, :2] - platform[:2]) @ [1j, 1], beliefs.owner[kept]
    along = np.angle(sight / sight[np.searchsorted(owner, owner)])
    b = beliefs.parts(kept[np.lexsort((along, owner))])
    while len(left := np.flatnonzero(b.owner[1:] == b.owner[:-1])):
        cost = np.full(len(b.owner) + 1, np.inf)
        cost[left + 1] = _merge_costs(b, left)
        cheapest = (cost[left + 1] < cost[left]) & (cost[left + 1] <= cost[left + 2])
        crowded = np.bincount(b.owner)[b.owner[left]] > MOST_PARTS
        if not len(left := left[cheapest & (crowded | (cost[left + 1] < MERGE_COST))]):
            break
        weight, mean, covariance = (
            np.stack([x[left], x[left + 1]], axis=2).reshape(-1, 2, *x.shape[2:])
            for x in (b.weight, b.mean, b.covariance)
        )
        both = weight.sum(1), *blend(weight[:, None], mean, covariance)
        for old, new in zip((b.weight, b.mean, b.covariance), both, strict=True):
            old[left] = new.reshape(len(left), *old.shape[1:])
        b = b.parts(np.delete(np.arange(len(b.owner)), left + 1))
    return b.normalised()[0]
