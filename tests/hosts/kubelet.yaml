apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
authentication:
  x509: {clientCAFile: /mnt/tls/ca.pem}
failSwapOn: false
makeIPTablesUtilChains: false
oomScoreAdj: 0
protectKernelDefaults: true
resolvConf: ""
# A removed image could not be pulled again, and the disk's other users are none of this node's business.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}
