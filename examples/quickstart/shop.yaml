# A web site. Fairlead starts HAProxy on port 80, and sends requests for shop.example.com to the application.
# These are the objects that OpenShift and Kubernetes use, but no cluster is involved.

# Which requests go to which Service. Add `path: /cart` to take only a part of the site.
apiVersion: route.openshift.io/v1
kind: Route
metadata:
  name: shop
spec:
  host: shop.example.com
  to:
    name: shop
---
apiVersion: v1
kind: Service
metadata:
  name: shop
---
# Where the application listens. In a cluster, Kubernetes writes this from the pods.
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: shop
  labels:
    kubernetes.io/service-name: shop # Ties the slice to the Service.
addressType: IPv4
endpoints:
  - addresses: [127.0.0.1]
ports:
  - name: http
    port: 3000
