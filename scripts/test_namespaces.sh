#!/usr/bin/env bash
# Runs a cluster on two hosts that are network namespaces of this machine. It needs root and iproute2.
# Usage: scripts/test_namespaces.sh target/debug/tracegate
set -euo pipefail
program=$(realpath "$1")
folder=$(mktemp -d)
a=tracegate-$$-a b=tracegate-$$-b
trap 'ip netns delete "$a"; ip netns delete "$b"; rm -rf "$folder"' EXIT
cd "$folder"

ip netns add "$a"
ip netns add "$b"
ip link add wire netns "$a" type veth peer name wire netns "$b"
for host in "$a 1" "$b 2"; do
  read -r name number <<<"$host"
  ip -n "$name" address add "10.77.0.$number/24" dev wire
  ip -n "$name" link set wire up
  ip -n "$name" link set lo up
done

# on HOST PROCESS ARGUMENTS...
on() { timeout 120 ip netns exec "$1" "$program" "${@:3}" --process "$2"; }
hosts=(--hosts 10.77.0.1:2101,10.77.0.2:2101)
awk 'BEGIN { print "time,x"; for (t = 0; t < 400000; t++) print t "," (t * t % 1009) / 1009 }' >long.csv
job=(check -f 'G(x > 0.5 -> F[0,100](x < 0.5))' long.csv --format json --allow-inconclusive)

echo "Two hosts share one trace"
"$program" "${job[@]}" --workers 1 >alone.json
on "$b" 1 "${job[@]}" "${hosts[@]}" --workers 3 &
on "$a" 0 "${job[@]}" "${hosts[@]}" --workers 1 >shared.json
wait $!
cmp alone.json shared.json

echo "A name for loopback is reported, and --listen overrides it"
own=(--hosts localhost:2101,10.77.0.2:2101)
on "$a" 0 "${job[@]}" "${own[@]}" --peer-timeout 200ms 2>error.txt || true
grep -q 'add --listen 0.0.0.0:2101' error.txt
on "$b" 1 "${job[@]}" "${hosts[@]}" &
on "$a" 0 "${job[@]}" "${own[@]}" --listen 0.0.0.0:2101 >shared.json
wait $!
cmp alone.json shared.json

echo "A cut wire ends both"
endless=(sweep -f 'G(x < $c)' --param c=1:100000:1 long.csv "${hosts[@]}" --peer-timeout 2s)
on "$b" 1 "${endless[@]}" 2>second.txt &
second=$!
# The reader holds the job up after its first row, until process 1 has ended.
{ on "$a" 0 "${endless[@]}" 2>first.txt || true; } | {
  read -r _
  read -r _
  ip -n "$a" link set wire down
  tail --pid="$second" -f /dev/null
  cat >/dev/null
}
grep -q 'has been silent for 2 s' first.txt
grep -q 'has been silent for 2 s' second.txt
