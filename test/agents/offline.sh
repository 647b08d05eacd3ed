#!/bin/sh
# Runs a command where the only network is loopback, if this system can make such a place.
if unshare --map-root-user --net ip link set lo up 2>/dev/null; then
  exec unshare --map-root-user --net sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo 'No network namespace here. The agents have dummy keys, and are pointed at the stand-in.' >&2
exec "$@"
