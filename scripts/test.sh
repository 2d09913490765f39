#!/usr/bin/env bash
# Runs every test: Rust's, with real brokers and a real browser, and then Python's.
# Last, it compares the log readers with Python's, on generated logs and on any that `ROS_LOGS` and `FLIGHT_LOGS` match.
# It installs what is missing: Debian's packages with apt-get, and Python's into `target/venv`.
set -euo pipefail
cd "$(dirname "$0")/.."
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$PWD/target}

missing=()
for program in redis-server mosquitto rabbitmq-server openssl chromium; do
  PATH=$PATH:/usr/sbin command -v "$program" >/dev/null || missing+=("$program")
done
command -v promtool >/dev/null || missing+=(prometheus)
python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
if ((${#missing[@]})); then
  echo "Installing ${missing[*]}"
  as_root=(env DEBIAN_FRONTEND=noninteractive)
  ((EUID == 0)) || as_root=(sudo "${as_root[@]}")
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
fi

cargo test --workspace --locked --all-targets -- --include-ignored
cargo test --workspace --locked --doc

python3 -m venv "$CARGO_TARGET_DIR/venv"
. "$CARGO_TARGET_DIR/venv/bin/activate"
pip install --quiet -r python/requirements-dev.txt
# The debug profile shares most of what was built above.
pip install --quiet ./python --config-settings=build-args="--profile=dev --features=like-tests --locked"
pytest -q python/tests

python scripts/compare_ros.py "$CARGO_TARGET_DIR/debug/tracegate" ${ROS_LOGS:-}
python scripts/compare_flight.py "$CARGO_TARGET_DIR/debug/tracegate" ${FLIGHT_LOGS:-}
