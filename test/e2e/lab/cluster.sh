#!/usr/bin/env bash
# Starts three Kubernetes nodes that run real pods, runs a command beside them, and removes them. It needs root.
#   cluster.sh FOLDER COMMAND...
# Each OCI layout FOLDER/images/NAME is served as library/NAME, and logs go to FOLDER/logs. The command gets the E2E_
# variables of docs/development.md, and its status is this script's.
set -euo pipefail
LAB=$(realpath "$1") && export LAB
source "$(dirname "$0")/lab.sh"
cgroup=fairlead-lab-$$

# The end of the PID namespace takes every process, mount and link with it. Only the cgroups outlive it.
remove_cgroups() {
  find /sys/fs/cgroup -depth -type d \( -name "$cgroup" -o -path "*/$cgroup/*" \) -exec rmdir {} +
}

teardown() {
  [[ -z $(jobs -rp) ]] || { kill -KILL "$child" && wait "$child"; } 2>/dev/null || true
  await remove_cgroups
  rm -rf "$state"
}

rm -rf "$state" "$logs"
mkdir -p "$state" "$logs"
trap teardown EXIT
trap 'exit 130' INT TERM HUP
(
  enter_lab_cgroup "$cgroup"
  exec setpriv --pdeathsig KILL unshare --net --mount --pid --fork --mount-proc --kill-child bash "$here/hub.sh" "${@:2}"
) <&0 &
child=$!
wait "$child"
