{{- define "platform.notes" -}}
The platform runs the modules that your ModuleConfigs turn on:

  kubectl get modules
  kubectl -n d8-system exec deployment/deckhouse -- fairlead module enable static-routing-manager
{{- end }}
