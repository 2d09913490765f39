"""`sweep`, beside one run of mstlo for each combination."""

import statistics

import pyarrow.parquet as pq
from support import Bench, show

SAMPLES = 100_000
INNER = "x > $c -> F[0,$w](x < 0.0)"
SPEC = f'[properties]\nresponse = "G({INNER})"\n[sweep]\nc = "0.01:1:0.01"\nw = "10:1000:10"\n'


def sweep(bench: Bench) -> None:
    spec, out = bench.folder / "sweep.toml", bench.folder / "rows.parquet"
    spec.write_text(SPEC)
    tried = [
        INNER.replace("$c", c).replace("$w", w) for c, w in [("0.1", "10"), ("0.5", "500"), ("0.9", "1000")]
    ]
    theirs = (
        statistics.mean(bench.updates("mstlo", "robustness", it, SAMPLES) for it in tried)
        * SAMPLES
        * 1e4
        / 1e9
    )
    arguments = ["sweep", "-s", spec, "--out", out]
    one, two = bench.by_workers(*arguments, bench.parquet(SAMPLES))
    assert pq.read_metadata(out).num_rows == 10_000
    show(
        ["", "mstlo, scaled, s", "1 worker, s", "Times as fast", "2 workers, s", "Times as fast again"],
        [["100 × 100 values, 100,000 samples", theirs, one, theirs / one, two, one / two]],
    )
    cost = bench.tracegate(*arguments, bench.many(100, 1_000), runs=1)
    assert pq.read_metadata(out).num_rows == 1_000_000
    show(
        ["", "s", "MB"],
        [["A million result rows, from 100 traces of 1,000 samples", cost.seconds, cost.megabytes]],
    )
