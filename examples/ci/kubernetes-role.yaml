# All that `stackyard test --kubernetes` needs, in a namespace of its own: kubectl apply -f kubernetes-role.yaml
# Whoever may run privileged pods can take over the nodes that they run on. Give this Role only to those you trust so far.
apiVersion: v1
kind: Namespace
metadata:
  name: stackyard
  labels:
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: stackyard-test
  namespace: stackyard
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, delete]
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
  # Cases, files and results travel by exec. A WebSocket needs `get`, and since Kubernetes 1.35 also `create`.
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create]
  # Only an event tells why a Job has no pod.
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: stackyard-test
  namespace: stackyard
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: stackyard-test
subjects:
  # Name your own group here, or your CI's service account.
  - apiGroup: rbac.authorization.k8s.io
    kind: Group
    name: stackyard-testers
