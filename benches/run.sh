#!/usr/bin/env bash
# Builds tracegate and its peers, and runs every benchmark, or those named with `--only NAME`.
# It needs Linux, GNU time, Redis and 2 GB of disk for the logs.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}

cargo build --release --locked
cargo build --release --locked --manifest-path benches/Cargo.toml
python3 -m venv "$CARGO_TARGET_DIR/bench-venv"
. "$CARGO_TARGET_DIR/bench-venv/bin/activate"
pip install --quiet -r benches/requirements.txt ./python
python benches/run.py "$CARGO_TARGET_DIR/release" "$@"
