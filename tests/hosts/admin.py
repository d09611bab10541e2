"""The test cluster as its administrator sees it. The launcher has only the account in deploy/kubernetes."""

from pathlib import Path

from kubernetes import client, config


def admin(variables):
    file = Path(variables["KUBECONFIG"]).with_name("admin.yaml")
    return client.CoreV1Api(config.new_client_from_config(str(file)))


def pods(variables):
    return [
        pod
        for pod in admin(variables).list_namespaced_pod("quill").items
        if not pod.metadata.deletion_timestamp
    ]
