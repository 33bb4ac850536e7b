# A small site at hello.DOMAIN, over HTTP and TLS.
apiVersion: route.openshift.io/v1
kind: Route
metadata: { name: hello }
spec:
  subdomain: hello
  to: { kind: Service, name: hello }
  tls: { termination: edge, insecureEdgeTerminationPolicy: Allow }
---
apiVersion: v1
kind: Service
metadata: { name: hello }
spec:
  selector: { app: hello }
  ports: [{ name: http, port: 80, targetPort: 8080 }]
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: hello }
spec:
  replicas: 2
  selector: { matchLabels: { app: hello } }
  template:
    metadata: { labels: { app: hello } }
    spec:
      containers:
        - name: web
          image: busybox
          command:
            [sh, -c, 'trap exit TERM; echo "Hello from $HOSTNAME" >/www/index.html; httpd -f -p 8080 -h /www & wait']
          readinessProbe: { httpGet: { path: /, port: 8080 }, periodSeconds: 2 }
          # A pod that is told to stop answers what is already on its way.
          lifecycle: { preStop: { sleep: { seconds: 2 } } }
          securityContext:
            runAsNonRoot: true
            runAsUser: 65534
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            seccompProfile: { type: RuntimeDefault }
          volumeMounts: [{ name: www, mountPath: /www }]
      volumes: [{ name: www, emptyDir: {} }]
