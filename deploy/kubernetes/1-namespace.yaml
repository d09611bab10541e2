# Keep this namespace for sandboxes alone: whoever may start a pod in it can mount any Secret in it.
apiVersion: v1
kind: Namespace
metadata:
  name: quill
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/enforce-version: latest
