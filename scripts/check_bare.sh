#!/usr/bin/env bash
# Checks that with default features off, the library builds with nothing for a command line or a broker.
set -euo pipefail
cd "$(dirname "$0")/.."

command_line='clap.*|anstream|ctrlc|indicatif|mimalloc'
brokers='redis|rumqttc|lapin|tokio.*|mio|socket2|rustls.*|ring'
tree=$(cargo tree --locked --no-default-features --edges normal,build --prefix none)
if grep -E "^($command_line|$brokers) v" <<<"$tree"; then
  echo "With default features off, the library must not depend on these." >&2
  exit 1
fi
cargo clippy --locked --no-default-features -- -D warnings
