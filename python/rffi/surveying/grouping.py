# SPDX-License-Identifier: GPL-3.0-or-later
"""Which tracks are one transmitter's, by Bayesian hierarchical clustering.

The likeliest pair of groups is joined first. Joining goes on somewhat against the odds, since the
parts of a wandering transmitter may look like two until all are together. The tree is then cut
where the sum of its log odds is greatest. Last, groups that are plainly two are divided.
"""

import heapq
import itertools
from typing import NamedTuple

import numpy as np

from ..bursts import PAUSE_SECONDS
from ..fingerprint.heard import places_by
from .evidence import Evidence, Group
from .priors import TraitSet

_NEIGHBOURS = 3  # with which each group is tried
_IDLE = 4  # times its usual pause
_HOPELESS, _SURE_OF_TWO = -25.0, -5.0  # log odds
_FEWEST_IN_A_HEAP = 5  # bursts
_TWO_HEAPS = 0.75  # the share of the variance that lies between them


class _Node(NamedTuple):
    group: Group
    log_odds: float  # of its tracks as one transmitter, over one for each
    best: float  # the same of its best division,
    parts: list[np.ndarray]  # which has these bursts for each transmitter


def transmitters_among(
    sightings: np.ndarray, own: TraitSet, is_settled: np.ndarray
) -> list[np.ndarray]:
    """The places of each one's bursts. No two settled bursts end up together."""
    evidence = Evidence(sightings, own)
    tracks = [
        piece
        for places in places_by(sightings["track"].tolist()).values()
        for piece in ([places] if is_settled[places].any() else _pieces(places, sightings))
    ]
    groups = _clustered(tracks, evidence, own, is_settled)
    parts = [
        part
        for places in groups
        for part in ([places] if is_settled[places].any() else _divided(places, evidence))
    ]
    if len(parts) > len(groups):
        groups = _clustered(parts, evidence, own, is_settled)
    return sorted(groups, key=lambda places: places[0])


def _clustered(
    tracks: list[np.ndarray], evidence: Evidence, own: TraitSet, is_settled: np.ndarray
) -> list[np.ndarray]:
    nodes: dict[int, _Node] = {}
    points = np.full((2 * len(tracks), len(own.traits)), np.nan)
    is_open, is_fixed = np.zeros((2, len(points)), bool)
    offers: list[tuple[float, int, int, Group]] = []
    names, tried = itertools.count(), set[tuple[int, int]]()

    def add(node: _Node) -> int:
        nodes[name := next(names)], points[name] = node, node.group.means
        is_open[name], is_fixed[name] = True, is_settled[node.group.places].any()
        return name

    def offer(name: int) -> None:
        may_join = is_open & ~(is_fixed & is_fixed[name])
        for other in _nearest(name, np.flatnonzero(may_join), points, own):
            if (pair := (min(name, other), max(name, other))) not in tried:
                tried.add(pair)
                both, log_odds = evidence.joined(nodes[name].group, nodes[other].group)
                if log_odds > _HOPELESS:
                    heapq.heappush(offers, (-log_odds, *pair, both))

    for name in [add(_Node(evidence.group(places), 0, 0, [places])) for places in tracks]:
        offer(name)
    while offers:
        against, *pair, both = heapq.heappop(offers)
        if is_open[pair].all():
            is_open[pair] = False
            first, second = map(nodes.pop, pair)
            whole, apart = first.log_odds + second.log_odds - against, first.best + second.best
            parts = [both.places] if whole >= apart else first.parts + second.parts
            offer(add(_Node(both, whole, max(whole, apart), parts)))
        elif not offers:
            # Those whose neighbours were all taken by others have new ones now.
            for name in nodes:
                offer(name)
    return [places for node in nodes.values() for places in node.parts]


def _divided(places: np.ndarray, evidence: Evidence) -> list[np.ndarray]:
    """Early joins may have mixed two transmitters, and then some trait has two heaps."""
    if len(places) < 2 * _FEWEST_IN_A_HEAP:
        return [places]
    best, halves = _SURE_OF_TWO, None
    for readings in evidence.values[places].T:
        if (is_high := _upper_heap(readings)) is not None:
            low, high = places[~is_high], places[is_high]
            if (log_odds := evidence.joined(evidence.group(low), evidence.group(high))[1]) < best:
                best, halves = log_odds, (low, high)
    return [part for half in halves for part in _divided(half, evidence)] if halves else [places]


def _upper_heap(readings: np.ndarray) -> np.ndarray | None:
    """By Otsu's threshold, unless some are unread or they seem to be one heap."""
    if np.isnan(readings).any():
        return None
    ordered, count = np.sort(readings), len(readings)
    gaps = ordered.clip(ordered[count // 10], ordered[-1 - count // 10])
    gaps -= gaps.mean()
    below = np.arange(_FEWEST_IN_A_HEAP, count - _FEWEST_IN_A_HEAP + 1)
    between = gaps.cumsum()[below - 1] ** 2 * count / (below * (count - below))
    is_high = readings > ordered[below[between.argmax()] - 1]
    return is_high if is_high.any() and between.max() > _TWO_HEAPS * (gaps @ gaps) else None


def _pieces(places: np.ndarray, sightings: np.ndarray) -> list[np.ndarray]:
    """A track that has lain idle may have been taken up by a transmitter that drifted onto it."""
    if len(places) == 1:
        return [places]
    pauses = sightings["start"][places[1:]] - sightings["end"][places[:-1]]
    usual = np.sort(pauses[pauses > PAUSE_SECONDS])
    longest = _IDLE * usual[(len(usual) - 1) // 2] if len(usual) > 1 else PAUSE_SECONDS
    return np.split(places, np.flatnonzero(pauses > longest) + 1)


def _nearest(name: int, others: np.ndarray, points: np.ndarray, own: TraitSet) -> list[int]:
    """Of the same kind of signal. No one trait decides, since any may have moved."""
    others = others[
        (others != name) & (abs(points[others, 0] - points[name, 0]) < own.farthest_jump)
    ]
    if own.keyed:
        others = others[own.keyed.are_of_one_kind(points[name], points[others])]
    gaps = (points[others] - points[name]) / own.wander_and_drift(points[name])[0]
    distances = np.nan_to_num(np.log1p(16 * gaps**2)) @ own.weights
    return others[distances.argsort()[:_NEIGHBOURS]].tolist()
