# The lab's cgroups on a machine with cgroup v2. Only the root, or a cgroup with no process of its own, can hand
# controllers down. So the lab sits below the root, and every process in a leaf.

own_cgroup() { echo "/sys/fs/cgroup$(sed -n 's/^0:://p' /proc/self/cgroup)"; }

move_to() { mkdir -p "$1" && echo 0 >"$1/cgroup.procs"; }

hand_down() { sed 's/[^ ][^ ]*/+&/g' "$1/cgroup.controllers" >"$1/cgroup.subtree_control"; }

enter_lab_cgroup() {
  if ! echo '+cpu +cpuset +memory +pids' >/sys/fs/cgroup/cgroup.subtree_control; then
    echo 'The root cgroup cannot hand its controllers down. In a container, move its processes to a child cgroup.' >&2
    return 1
  fi
  move_to "/sys/fs/cgroup/$1/hub"
  hand_down "/sys/fs/cgroup/$1"
}

enter_node_cgroup() { move_to "$(dirname "$(own_cgroup)")/$1"; }

# In the node's cgroup namespace, on a new /sys.
mount_node_cgroups() {
  mount -t cgroup2 cgroup /sys/fs/cgroup
  move_to /sys/fs/cgroup/daemons
  hand_down /sys/fs/cgroup
}
