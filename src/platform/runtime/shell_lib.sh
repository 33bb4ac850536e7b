#!/bin/bash
# The functions that Deckhouse's shell hooks and enabled scripts call. A hook sources this file, defines __config__
# and its handlers, and ends with: hook::run "$@"
#
# A path reads a.b.0."c.d". It always reaches jq as data, never as part of a filter.

set -Eeuo pipefail
shopt -s inherit_errexit

# shellcheck disable=SC2016
_fairlead_jq_library='
  def steps: [$path | scan("\"[^\"]*\"|\u0027[^\u0027]*\u0027|[^.\\[\\]]+")
    | if test("^[\"\u0027]") then .[1:-1] elif test("^[0-9]+$") then tonumber else . end];
  def found: steps as $steps | [try getpath($steps) catch null][0];
  def exists: steps as $steps | [try (getpath($steps[:-1]) | has($steps[-1])) catch false][0] == true;
  def pointer: steps | map("/" + (tostring | gsub("~"; "~0") | gsub("/"; "~1"))) | add;
  def typed: . as $text | [try fromjson catch $text][0];
'

_fairlead_fail() {
  echo "$*" >&2
  return 1
}

# usage: _fairlead_ask context|values FILTER [--config] [--required] PATH [ITEM]
_fairlead_ask() {
  local reader=("$1::jq") filter=$2 required=
  shift 2
  while [[ ${1:-} == --config || ${1:-} == --required ]]; do
    if [[ $1 == --config ]]; then reader+=(--config); else required=yes; fi
    shift
  done
  [[ $required ]] && filter="if exists then $filter else error(\"\\(\$path) is required, and is not set\") end"
  "${reader[@]}" -r --arg path "${1:-}" --arg item "${2:-}" "$_fairlead_jq_library $filter"
}

_fairlead_holds() { [[ $(_fairlead_ask "$@") == true ]]; }

# --- Handlers

_fairlead_handlers() {
  context::jq -r '
    def under($kind): "__on_\($kind)::\(.binding)";
    if .binding == "onStartup" then "__on_startup"
    elif .type == "Synchronization" then under("kubernetes") + ("::synchronization", "")
    elif .type == "Event" then
      under("kubernetes") + ("::" + (.watchEvent | ascii_downcase, (select(. != "Deleted") | "added_or_modified")), "")
    elif .type == "Group" then "__on_group::\(.groupName, .binding)"
    elif .type == "Conversion" then under("conversion") + ("::\(.fromVersion)::\(.toVersion)" | gsub("/"; "."), "")
    elif .type then under(.type | ascii_downcase)
    else "__on_" + (.binding // "" | gsub("(?<capital>[A-Z])"; "_" + (.capital | ascii_downcase)))
    end, "__main__"'
}

# Runs the most specific handler that the hook defines, once for each context.
hook::run() {
  if [[ ${1:-} == --config ]]; then
    __config__
    exit 0
  fi
  local _count _handlers _handler
  _count=$(context::global::jq length)
  export BINDING_CONTEXT_CURRENT_INDEX BINDING_CONTEXT_CURRENT_BINDING
  for ((BINDING_CONTEXT_CURRENT_INDEX = 0; BINDING_CONTEXT_CURRENT_INDEX < _count; BINDING_CONTEXT_CURRENT_INDEX++)); do
    BINDING_CONTEXT_CURRENT_BINDING=$(context::jq -r .binding)
    mapfile -t _handlers < <(_fairlead_handlers)
    for _handler in "${_handlers[@]}"; do
      declare -F "$_handler" >/dev/null || continue
      ("$_handler")
      continue 2
    done
    _fairlead_fail "the hook defines none of: ${_handlers[*]}"
  done
}

# --- The binding context

context::global::jq() { jq "$@" "$BINDING_CONTEXT_PATH"; }
context::jq() { context::global::jq -c --argjson at "${BINDING_CONTEXT_CURRENT_INDEX:-0}" '.[$at]' | jq "$@"; }
context::get() { _fairlead_ask context found "$@"; }
context::has() { _fairlead_holds context exists "$@"; }
context::is_true() { _fairlead_holds context 'found == true' "$@"; }
context::is_false() { _fairlead_holds context 'found == false' "$@"; }
context::is_null() { _fairlead_holds context 'found == null' "$@"; }

# --- Values. With --config first, the user's settings are meant.

values::jq() {
  if [[ ${1:-} == --config ]]; then jq "${@:2}" "$CONFIG_VALUES_PATH"; else jq "$@" "$VALUES_PATH"; fi
}
values::get() { _fairlead_ask values found "$@"; }
values::has() { _fairlead_holds values exists "$@"; }
values::is_true() { _fairlead_holds values 'found == true' "$@"; }
values::is_false() { _fairlead_holds values 'found == false' "$@"; }
# shellcheck disable=SC2016
values::array_has() { _fairlead_holds values 'found | type == "array" and any(. == $item)' "$@"; }
values::require_in_config() { values::get --config --required "$1" >/dev/null; }

values::get_first_defined() {
  local scope=() path
  if [[ ${1:-} == --config ]]; then
    scope=(--config)
    shift
  fi
  for path in "$@"; do
    values::has "${scope[@]}" "$path" || continue
    values::get "${scope[@]}" "$path"
    return
  done
  return 1
}

# Records a patch, and changes the hook's own copy so that it reads what it wrote. A value may be longer than an
# argument can be, so it goes through a pipe.
_fairlead_change() {
  local operation=$1 edit=$2 changed
  [[ $3 != --config ]] || _fairlead_fail "a hook may not change the user's settings: leave out --config"
  jq -nc --arg path "$3" --rawfile value <(printf %s "${4:-}") "$_fairlead_jq_library $operation" \
    >>"$VALUES_JSON_PATCH_PATH"
  changed=$(values::jq -c --arg path "$3" --rawfile value <(printf %s "${4:-}") "$_fairlead_jq_library $edit")
  printf %s "$changed" >"$VALUES_PATH"
}

# The value is JSON if it reads as JSON, and otherwise a text.
# shellcheck disable=SC2016
values::set() { _fairlead_change '{op: "add", path: pointer, value: ($value | typed)}' 'setpath(steps; $value | typed)' "$@"; }
values::unset() { _fairlead_change '{op: "remove", path: pointer}' 'delpaths([steps])' "$@"; }

# --- Objects

# The object comes on standard input, as JSON or YAML.
_fairlead_create() { jq -Rsc --arg operation "$1" '{$operation, object: .}' >>"$KUBERNETES_PATCH_PATH"; }

# usage: _fairlead_operate OPERATION NAMESPACE KIND/NAME [FIELDS [JQ_ARGUMENT...]]
_fairlead_operate() {
  [[ $3 == ?*/?* ]] || _fairlead_fail "$3 must be KIND/NAME"
  jq -nc --arg operation "$1" --arg namespace "$2" --arg kind "${3%%/*}" --arg name "${3#*/}" "${@:5}" \
    "{\$operation, \$namespace, \$kind, \$name, ${4:-}}" >>"$KUBERNETES_PATCH_PATH"
}

kubernetes::create_json() { _fairlead_create Create; }
kubernetes::create_yaml() { _fairlead_create Create; }
kubernetes::create_if_not_exists_json() { _fairlead_create CreateIfNotExists; }
kubernetes::create_if_not_exists_yaml() { _fairlead_create CreateIfNotExists; }
kubernetes::replace_or_create_json() { _fairlead_create CreateOrUpdate; }
kubernetes::replace_or_create_yaml() { _fairlead_create CreateOrUpdate; }

# usage: … NAMESPACE KIND/NAME [FILTER]
kubernetes::delete_if_exists() { _fairlead_operate Delete "$1" "$2"; }
kubernetes::delete_if_exists::non_blocking() { _fairlead_operate DeleteInBackground "$1" "$2"; }
kubernetes::delete_if_exists::non_cascading() { _fairlead_operate DeleteNonCascading "$1" "$2"; }
# shellcheck disable=SC2016
kubernetes::patch_jq() { _fairlead_operate JQPatch "$1" "$2" '$jqFilter' --arg jqFilter "$3"; }

# usage: … NAMESPACE API_VERSION KIND NAME [PATCH]. The first reads its patch from standard input.
# shellcheck disable=SC2016
{
  kubernetes::merge_patch() {
    _fairlead_operate MergePatch "$1" "$3/$4" '$apiVersion, mergePatch: input' --arg apiVersion "$2"
  }
  kubernetes::status::merge_patch() {
    _fairlead_operate MergePatch "$1" "$3/$4" '$apiVersion, subresource: "status", mergePatch: {status: input}' \
      --arg apiVersion "$2" <<<"$5"
  }
  kubernetes::status::json_patch() {
    _fairlead_operate JSONPatch "$1" "$3/$4" '$apiVersion, subresource: "status", jsonPatch: input' \
      --arg apiVersion "$2" <<<"$5"
  }
}

# --- The module

module::name::kebab_case() { echo "$MODULE_NAME"; }
module::name::camel_case() { sed -E 's/-(.)/\U\1/g' <<<"$MODULE_NAME"; }
module::path() { echo "$D8_MODULE_ROOT"; }
module::ingress_class() { values::get_first_defined "$(module::name::camel_case).ingressClass" global.modules.ingressClass; }

module::public_domain() {
  local template
  template=$(values::get --required global.modules.publicDomainTemplate)
  echo "${template/\%s/"$1"}"
}

# --- Enabled scripts

_fairlead_disable() {
  echo false >"$MODULE_ENABLED_RESULT"
  echo "$1" >"$MODULE_ENABLED_REASON"
  exit 0
}

enabled::run() { __main__; }

enabled::disable_module_if_cluster_is_not_bootstraped() {
  values::is_true global.clusterIsBootstrapped || _fairlead_disable 'the cluster is not bootstrapped'
}

enabled::disable_module_in_kubernetes_versions_less_than() {
  printf '%s\n' "$1" "$(values::get global.discovery.kubernetesVersion)" | sort --check=quiet --version-sort ||
    _fairlead_disable "it needs Kubernetes $1 or later"
}

enabled::fail_if_values_are_not_set() {
  local path
  for path in "$@"; do values::has "$path" || return 1; done
}
