"""Random formulas give the same step function here and in mstlo."""

import random
from bisect import bisect_right

import mstlo_python
import pytest
import tracegate

FORMULAS = 1_000


def formula(rng, signals, depth):
    if depth == 0 or rng.random() < 0.15:
        return f"({rng.choice(signals)} {rng.choice('<>')} {rng.randint(-4, 4) / 2})"
    start = rng.choice([0, 0, 1, 2])
    window = f"[{start},{start + rng.randint(0, 4)}]"
    p, q = formula(rng, signals, depth - 1), formula(rng, signals, depth - 1)
    shapes = [
        f"!{p}",
        f"{p} && {q}",
        f"{p} || {q}",
        f"{p} -> {q}",
        f"G{window}{p}",
        f"F{window}{p}",
        f"{p} U{window} {q}",
    ]
    return f"({rng.choice(shapes)})"


def samples(rng, signals):
    """On a grid of half seconds, with gaps that differ from signal to signal."""
    steps = [
        (step, signal) for step in range(61) for signal in signals if step in (0, 60) or rng.random() < 0.5
    ]
    return [(signal, rng.randint(-12, 12) / 4, step / 2) for step, signal in steps]


def verdicts(package, text, semantics, trace):
    monitor = package.Monitor(package.parse_formula(text), semantics=semantics)
    return sorted(dict(verdict for sample in trace for verdict in monitor.update(*sample).verdicts()).items())


def at(steps, time):
    return steps[bisect_right(steps, time, key=lambda step: step[0]) - 1][1]


@pytest.mark.parametrize("semantics", ["DelayedQuantitative", "DelayedQualitative", "EagerQualitative"])
def test_verdicts_agree(semantics):
    for seed in range(FORMULAS):
        rng = random.Random(seed)
        signals = rng.choice(["x", "xy"])
        text = formula(rng, signals, 3)
        trace = samples(rng, [signal for signal in signals if signal in text])
        ours, theirs = (verdicts(package, text, semantics, trace) for package in (tracegate, mstlo_python))
        horizon = tracegate.Monitor(tracegate.parse_formula(text)).get_temporal_depth()
        assert ours[0][0] == theirs[0][0] == 0, (seed, text)
        # Both have judged every instant up to the end less the horizon.
        for time in {time for time, _ in ours + theirs if time <= 30 - horizon}:
            assert at(ours, time) == at(theirs, time), (seed, text, time)
        assert {time for *_, time in trace if time <= 30 - horizon} <= {time for time, _ in ours}
