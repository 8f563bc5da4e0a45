# Headless: it gives each pod a lasting name, such as jobtracker-0.jobtracker.
apiVersion: v1
kind: Service
metadata:
  name: jobtracker
spec:
  clusterIP: None
  # Or a caller that asks too early would be told, for as long as DNS caches it, that there is none.
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: muster-jobtracker}
  ports:
    - {name: rpc, port: 8021}
    - {name: http, port: 8022}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: jobtracker
spec:
  serviceName: jobtracker
  replicas: 1  # More need the component "standby", or each would be a cluster of its own.
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: muster-jobtracker}
  template:
    metadata:
      labels: {app.kubernetes.io/name: muster-jobtracker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 900
        runAsGroup: 900
        fsGroup: 900
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: jobtracker
          image: muster
          command: [jobtracker]
          args:
            - --listen=0.0.0.0:8021
            - --advertise=$(POD).jobtracker.$(NAMESPACE).svc
            - --http=0.0.0.0:8022
            - --http-cert=/run/muster/http.crt
            - --http-key=/run/muster/http.key
            - --admit=admin=/run/muster/admin.json
            - --admit=tasktracker=/run/muster/tasktracker.json
            - --admit=viewer=/run/muster/metrics.json
          env:
            - name: POD
              valueFrom: {fieldRef: {fieldPath: metadata.name}}
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
          ports:
            - {name: rpc, containerPort: 8021}
            - {name: http, containerPort: 8022}
          # It answers once it has read its store, which may take a while.
          startupProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            periodSeconds: 2
            failureThreshold: 900
          readinessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http, scheme: HTTPS}
            timeoutSeconds: 10
            failureThreshold: 12
          resources:
            requests: {cpu: 500m, memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/muster}
            - {name: keys, mountPath: /run/muster, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: keys
          secret: {secretName: jobtracker-keys, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
