# Muster on Kubernetes: see docs/deploy.md. In this folder:
#
#   ../container/make_keys.sh keys jobtracker-0.jobtracker:8021
#   kubectl apply -k .
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: muster

resources:
  - namespace.yaml
  - jobtracker.yaml
  - tasktracker.yaml

images:
  - name: muster
    newName: muster  # Where you have pushed it.
    newTag: 0.2.0

components:
  # - standby     # Two jobtrackers on your PostgreSQL.
  # - scale-keda  # Tasktrackers that start while tasks wait, and leave when idle. Or:
  # - scale-hpa   # A HorizontalPodAutoscaler, for a cluster with a metrics adapter.

# A Secret's name ends in a hash of its content, so a new key restarts the pods that have it.
secretGenerator:
  - name: jobtracker-keys
    files: [keys/admin.json, keys/tasktracker.json, keys/metrics.json, keys/http.crt, keys/http.key]
  # Tasks can read what their pod has, so it gets no other key.
  - name: tasktracker-key
    files: [keys/tasktracker.json]
