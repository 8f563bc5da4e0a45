# Each Job is one more tasktracker. It leaves by itself when idle, so scaling down stops no task.
apiVersion: keda.sh/v1alpha1
kind: ScaledJob
metadata:
  name: tasktracker
spec:
  jobTargetRef:
    backoffLimit: 0
    template: {}
  pollingInterval: 15
  maxReplicaCount: 50
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  rollout: {strategy: gradual}
  scalingStrategy:
    strategy: accurate  # The gauge leaves out the tasks that run.
    pendingPodConditions: [Ready]
  triggers:
    - type: metrics-api
      metadata:
        url: https://jobtracker.muster.svc:8022/metrics  # "muster" is the namespace.
        format: prometheus
        valueLocation: muster_cpus_wanted
        targetValue: "2"  # A tasktracker's CPUs.
        authMode: bearer
      authenticationRef: {name: jobtracker}
---
apiVersion: keda.sh/v1alpha1
kind: TriggerAuthentication
metadata:
  name: jobtracker
spec:
  secretTargetRef:
    - {parameter: token, name: metrics-token, key: token}
