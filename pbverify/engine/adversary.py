"""Choosing the `every` arguments that hurt a claim most, for all trials at once, from its values alone.

Whatever is found is sound evidence, since the claim is about every value. Each argument in turn is moved from
the best of its starts: a scalar by refining a grid, a posterior by mirror ascent, an array by gradient ascent.
Gradients are finite differences, and each step tries a ladder of lengths around Barzilai and Borwein's.
"""

from collections.abc import Callable, Mapping

import numpy as np

from pbverify.spaces.space import Moves

#: From coordinates (candidates, trials, d) to the gap at each, (candidates, trials), which is −∞ where undefined.
Gain = Callable[[np.ndarray], np.ndarray]

#: The step of a finite difference, which is also the least mass that mirror ascent leaves on a hypothesis.
MASS_STEP, BOX_STEP = 2.0**-30, 2.0**-24
#: A start near a vertex spreads this much of its mass over the others, so that each has a slope of its own.
SPREAD = 0.1
#: The first steps tried, as changes of the coordinate that moves most; and the later ones, relative to the estimate.
FIRST_STEPS = {"simplex": np.array([0.25, 1, 4, 16, 64]), "box": np.array([0.002, 0.01, 0.05, 0.25, 1])}
LATER_STEPS = np.array([0.3, 1, 2.5])
#: From this many hypotheses on, mirror ascent needs twice the steps to come within 10⁻³ nats of the maximum.
MANY_HYPOTHESES = 12
#: A line's grid is refined by this many points on either side of the best.
REFINING = np.array([-2, -1, 1, 2]) / 3


def _best(candidates: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the other axes, the best along the first."""
    index = gains.argmax(axis=0)[None]
    best = np.take_along_axis(candidates, index[..., None], axis=0)[0]
    return best, gains.max(axis=0)


def _on_line(gain: Gain, starts: np.ndarray, best: np.ndarray, value: np.ndarray, steps: int) -> np.ndarray:
    after = np.searchsorted(starts[:, 0], best[:, 0], side="right")
    width = starts[after.clip(max=len(starts) - 1)] - starts[(after - 2).clip(0)]
    for refinement in range(steps):
        tried = (best + REFINING[:, None, None] * width / 3**refinement).clip(0, 1)
        best, value = _best(np.concatenate([best[None], tried]), np.concatenate([value[None], gain(tried)]))
    return best


def _ascend(gain: Gain, x: np.ndarray, support: np.ndarray | None, steps: int) -> np.ndarray:
    """From starts (starts, trials, d), of which only the best goes on after two steps."""

    def each(points: np.ndarray) -> np.ndarray:
        return gain(points.reshape(-1, *points.shape[-2:])).reshape(points.shape[:-1])

    axes, value = np.eye(x.shape[-1])[:, None, None, :], each(x)
    lengths, last = None, None
    for step in range(steps):
        if support is None:
            offsets = np.where(x > 0.5, -BOX_STEP, BOX_STEP)
            slope = np.moveaxis(each(x + axes * offsets) - value, 0, -1) / offsets
            free = ~((x <= 0) & (slope < 0) | (x >= 1) & (slope > 0))
        else:
            slope, free = np.moveaxis(each(x + (axes - x) * MASS_STEP) - value, 0, -1) / MASS_STEP, support
        slope = np.where(free & np.isfinite(slope), slope, 0)
        position = x if support is None else np.log(np.where(support, x, 1))
        reach = np.abs(slope).max(axis=-1) + 1e-300
        if last is None or lengths is None:
            ladder = FIRST_STEPS["box" if support is None else "simplex"][:, None, None] / reach
        else:
            moved = x - last[0]
            estimate = np.vecdot(position - last[1], moved) / np.vecdot(last[2] - slope, moved)
            is_usable = (estimate > 0) & (estimate < np.inf)
            ladder = LATER_STEPS[:, None, None] * np.where(is_usable, estimate, lengths)
        tried = position + ladder[..., None] * slope
        if support is None:
            tried = tried.clip(0, 1)
        else:
            tried = np.where(support, tried, -np.inf)
            tried = np.exp((tried - tried.max(axis=-1, keepdims=True)).clip(np.log(MASS_STEP))) * support
            tried /= tried.sum(axis=-1, keepdims=True)
        gains, last = each(tried), (x, position, slope)
        rung = gains.argmax(axis=0)[None]
        x, value = _best(np.concatenate([x[None], tried]), np.concatenate([value[None], gains]))
        # A ladder that gained nothing was too long, and one whose top gained most may have been too short.
        lengths = np.where(
            (x == last[0]).all(axis=-1), ladder[0] / 4, 2 * np.take_along_axis(ladder, rung, axis=0)[0]
        )
        if step == 1 and len(x) > 1:
            leader = value.argmax(axis=0)[None]
            x, *kept = (np.take_along_axis(a, leader[..., None], axis=0) for a in (x, *last))
            last = (kept[0], kept[1], kept[2])
            value, lengths = (np.take_along_axis(a, leader, axis=0) for a in (value, lengths))
    return _best(x, value)[0]


def _even_on_leaders(gains: np.ndarray) -> np.ndarray:
    """Equal masses on the best 3, 6, 12, … vertices, (sizes, trials, n).

    Among k hypotheses that are alike, a vertex pays ln k more divergence than it needs to, and so can make a
    failing sample look safe. A vertex or one of these pays at most ln 2 more.
    """
    sizes = 3 * 2 ** np.arange(np.ceil(np.log2(len(gains) / 3)))
    ranks = np.argsort(-gains, axis=0).argsort(axis=0).T
    leading = (ranks < sizes[:, None, None]) & (np.isfinite(gains.T) | (ranks == 0))
    return leading / leading.sum(axis=-1, keepdims=True)


def _improved(gain: Gain, moves: Moves, current: np.ndarray, steps: int, *, restart: bool) -> np.ndarray:
    starts = np.broadcast_to(moves.starts[:, None], (len(moves.starts), *current.shape))
    gains = gain(candidates := np.concatenate([starts, current[None]]))
    best, value = _best(candidates, gains)
    if moves.geometry == "simplex" and not steps and len(spread := _even_on_leaders(gains[:-1])):
        return _best(np.concatenate([best[None], spread]), np.concatenate([value[None], gain(spread)]))[0]
    if moves.geometry == "list" or len(starts) == 1 or not steps:
        return best
    if moves.geometry == "line":
        return _on_line(gain, moves.starts, best, value, steps + 1)
    if moves.geometry == "box":
        return _ascend(gain, best[None], None, 3 * steps)
    # Mass where the prior has none makes the divergence infinite, so such vertices are left out.
    support = np.isfinite(gains[:-1]).T
    support |= ~support.any(axis=-1, keepdims=True)
    centre = support / support.sum(axis=-1, keepdims=True)
    leaders = moves.starts[np.argsort(-gains[:-1], axis=0)[: 2 if steps > 2 else 1]] * support
    if restart:
        near = (1 - SPREAD) * leaders + SPREAD * centre
        near = np.concatenate([near, centre[None]]) if steps > 2 else near
    else:
        near = current[None] * support + MASS_STEP * centre
    steps *= 2 if len(starts) >= MANY_HYPOTHESES else 1
    found = _ascend(gain, near / near.sum(axis=-1, keepdims=True), support, steps)
    trimmed = np.where(found > 4 * MASS_STEP, found, 0)
    finalists = np.array([best, trimmed / trimmed.sum(axis=-1, keepdims=True), found])
    return _best(finalists, np.concatenate([value[None], gain(finalists[1:])]))[0]


def _middle(moves: Moves) -> np.ndarray:
    if moves.geometry == "simplex":
        return moves.starts.mean(axis=0)
    return moves.starts[0 if moves.geometry == "box" else len(moves.starts) // 2]


def worst(
    gain: Callable[[Mapping[str, np.ndarray]], np.ndarray],
    moves: Mapping[str, Moves],
    trials: int,
    steps: int,
    start: Mapping[str, np.ndarray] | None = None,
) -> dict[str, np.ndarray]:
    """The coordinates (trials, d) of each argument. `gain` takes those of all, each (candidates or 1, trials, d)."""
    current = dict(start or {name: np.tile(_middle(each), (trials, 1)) for name, each in moves.items()})
    # Posteriors go first, since with mass outside the prior's support nothing else can matter.
    order = sorted(moves, key=lambda name: moves[name].geometry != "simplex")
    for sweep in range(1 if len(moves) == 1 else 1 + steps // 3):
        for name in order:

            def gain_of(candidates: np.ndarray, name: str = name) -> np.ndarray:
                return gain({**{other: x[None] for other, x in current.items()}, name: candidates})

            current[name] = _improved(gain_of, moves[name], current[name], steps, restart=sweep < 2)
    return current
