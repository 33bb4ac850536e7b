#!/bin/bash
# Keeps the nodes' names in the values.
source "${FAIRLEAD_SHELL_LIB:-/deckhouse/shell_lib.sh}"

__config__() {
  cat <<YAML
configVersion: v1
kubernetes:
  - name: nodes
    group: main
    kind: Node
    jqFilter: .metadata.name
    keepFullObjectsInMemory: false
YAML
}

__main__() {
  values::set greeter.internal.nodes "$(context::jq '[.snapshots.nodes[].filterResult]')"
}

hook::run "$@"
