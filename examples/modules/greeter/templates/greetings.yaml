{{- $own := .Values.greeter }}
apiVersion: v1
kind: Namespace
metadata:
  name: d8-greeter
  {{- include "labels.all" . | nindent 2 }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: greetings
  namespace: d8-greeter
  {{- include "labels.all" . | nindent 2 }}
data:
  greeting: {{ quote $own.greeting.text }}
  host: {{ printf .Values.global.modules.publicDomainTemplate "greeter" | quote }}
  nodes: {{ join "," $own.internal.nodes | quote }}
  guests: {{ join "," $own.internal.guests | quote }}
