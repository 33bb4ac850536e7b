{{- define "ingress.notes" -}}
{{- with (include "fairlead.values" . | fromYaml).domain }}
Point *.{{ lower . }} at the nodes of the routers:

  kubectl -n openshift-ingress get pods -o wide
{{- else }}
No router runs yet: set the value `domain`, or apply an IngressController in openshift-ingress-operator.
{{- end }}
{{- end }}
