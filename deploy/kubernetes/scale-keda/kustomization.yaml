# Needs a KEDA that trusts keys/http.crt, and a viewer's token in scale-keda/keys/token: see
# docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
  - scaled-job.yaml

secretGenerator:
  - name: metrics-token
    files: [keys/token]

configurations:
  - secret-names.yaml

# The Jobs get the Deployment's pod, and then what makes it end.
replacements:
  - source: {kind: Deployment, name: tasktracker, fieldPath: spec.template}
    targets:
      - select: {kind: ScaledJob}
        fieldPaths: [spec.jobTargetRef.template]
transformers:
  - |
    apiVersion: builtin
    kind: PatchTransformer
    metadata: {name: leave-when-idle}
    target: {kind: ScaledJob}
    patch: |
      - {op: add, path: /spec/jobTargetRef/template/spec/restartPolicy, value: Never}
      - op: add
        path: /spec/jobTargetRef/template/spec/containers/0/args/-
        value: --idle-timeout=2m
