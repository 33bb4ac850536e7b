{{- define "static-routing-manager.notes" -}}
The nodes follow your RoutingTables, IPRuleSets and Uplinks:

  kubectl get routingtables,iprulesets,uplinks
{{- end }}
