{{/*
A part's values, as YAML. A plain chart has them at the root, and a module under its camel-case name. What the part
leaves unset comes from `global`.
*/}}
{{- define "fairlead.values" -}}
{{- $global := .Values.global | default dict }}
{{- $key := .Chart.Name | camelcase | untitle }}
{{- $values := omit .Values "global" $key | deepCopy }}
{{- if hasKey $global "enabledModules" }}
{{- $values = mergeOverwrite $values (get .Values $key | default dict | deepCopy) }}
{{- end }}
{{- range $section := list "image" "monitoring" }}
{{- $own := get $values $section | default dict }}
{{- range $name, $value := get $global $section | default dict }}
{{- $_ := set $own $name (get $own $name | default $value) }}
{{- end }}
{{- $_ := set $values $section $own }}
{{- end }}
{{- $_ := set $values "imagePullSecrets" ($values.imagePullSecrets | default $global.imagePullSecrets) }}
{{- toYaml $values }}
{{- end }}

{{/* Empty in the platform mode, where the parts are modules and no longer subcharts. Takes $. */}}
{{- define "fairlead.runsHere" -}}
{{- if or .Chart.IsRoot (not (.Values.global | default dict).platform) }}true{{ end }}
{{- end }}

{{/* Takes (list $ $values), as do the other templates, with any further arguments after those two. */}}
{{- define "fairlead.image" -}}
{{- $root := first . }}
{{- $image := (index . 1).image }}
{{- /* A module runs the image of the platform. */}}
{{- $published := dig "fairlead" "image" "" ($root.Values.global | default dict) | default (index $root.Chart.Annotations "fairlead.io/image") }}
{{- if contains "@" ($image.repository | default "") }}
{{- $image.repository }}
{{- else if or $image.repository $image.tag }}
{{- $repository := $image.repository | default (regexReplaceAll ":[^:/@]+(@.*)?$" $published "") }}
{{- $tag := $image.tag | default $root.Chart.AppVersion }}
{{- /* toString would write the tag 20260131 as 2.0260131e+07. */}}
{{- printf "%s:%s" $repository (ternary $tag (toJson $tag) (kindIs "string" $tag)) }}
{{- else }}
{{- $published }}
{{- end }}
{{- end }}

{{- define "fairlead.pullPolicy" -}}
{{ (index . 1).image.pullPolicy | default "IfNotPresent" }}
{{- end }}

{{/* The variables of a map of names to values, as a container's `env` lists them. */}}
{{- define "fairlead.env" -}}
{{- range $name, $value := . }}
- { name: {{ $name }}, value: {{ toString $value | toJson }} }
{{- end }}
{{- end }}
