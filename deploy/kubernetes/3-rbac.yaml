# All that the launcher does. The sandboxes themselves get no token.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: quill-launcher
  namespace: quill
rules:
  - apiGroups: [""]
    resources: [pods]
    # deletecollection clears away the ended pods of a launcher that was killed.
    verbs: [create, get, delete, deletecollection]
  - apiGroups: [""]
    resources: [pods/exec]
    # A WebSocket opens with GET; Kubernetes 1.35 and later ask for create as well.
    verbs: [get, create]
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: quill-launcher
  namespace: quill
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: quill-launcher
  namespace: quill
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: quill-launcher
subjects:
  - kind: ServiceAccount
    name: quill-launcher
    namespace: quill
