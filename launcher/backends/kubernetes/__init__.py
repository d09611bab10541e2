"""The Kubernetes backend: a pod for each sandbox."""

from launcher.backends.kubernetes.pod import start

__all__ = ["start"]
