# What the lab's scripts share. LAB is the folder of one run.
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
state=$LAB/state logs=$LAB/logs
hub=192.0.2.1 registry=192.0.2.1:5000 nodes=(1 2 3)

start() { "${@:2}" >"$logs/$1.log" 2>&1 & }

await() {
  local end=$((SECONDS + 120))
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < end)) || { echo "Timed out: $* (see $logs)" >&2; return 1; }
    sleep 0.2
  done
}

if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then source "$here/cgroups-v2.sh"; else source "$here/cgroups-v1.sh"; fi
