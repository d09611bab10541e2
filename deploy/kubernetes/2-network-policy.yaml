# No traffic in or out, DNS included. The channel comes through the kubelet, and not over the pod's network.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: deny-all
  namespace: quill
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
