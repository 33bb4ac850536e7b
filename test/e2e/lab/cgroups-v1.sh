# The lab's cgroups on a machine with the hybrid layout. They go below the caller's, so its limits still hold.

own_cgroups() {
  awk -F: '{ sub(/^name=/, "", $2); print "/sys/fs/cgroup/" ($2 ? $2 : "unified") $3 }' /proc/self/cgroup
}

descend() {
  local parent file
  for parent in $(own_cgroups); do
    [[ -d $parent ]] || continue # Not every machine mounts the unified hierarchy.
    mkdir "$parent/$1"
    for file in cpuset.cpus cpuset.mems; do
      [[ ! -f $parent/$file ]] || cat "$parent/$file" >"$parent/$1/$file"
    done
    echo 0 >"$parent/$1/cgroup.procs"
  done
}

enter_lab_cgroup() { descend "$1"; }
enter_node_cgroup() { descend "$1"; }

# In the node's cgroup namespace, on a new /sys.
mount_node_cgroups() {
  local name
  mount -t tmpfs cgroup /sys/fs/cgroup
  for name in $(awk -F: '$2 { print $2 }' /proc/self/cgroup); do
    mount --mkdir -t cgroup -o "${name/#name=/none,name=}" cgroup "/sys/fs/cgroup/${name#name=}"
    [[ $name != *,* ]] || for each in ${name//,/ }; do ln -s "$name" "/sys/fs/cgroup/$each"; done
  done
  mount --mkdir -t cgroup2 cgroup /sys/fs/cgroup/unified
}
