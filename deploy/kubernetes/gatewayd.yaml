# One replica on SQLite. It needs the Secret gatewayd, with the keys app-secret and model-key.
apiVersion: v1
kind: ConfigMap
metadata:
  name: gatewayd
data:
  gatewayd.yaml: |
    models:
      main:
        base_url: https://api.deepseek.com/v1
        name: deepseek-flash
        api_keys: ["${file:secrets/model-key}"]
    bots:
      main:
        app_id: # cli_…
        app_secret: ${file:secrets/app-secret}
        allow_users: []
        admins: []
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gatewayd
spec:
  accessModes: [ReadWriteOnce] # replicas on PostgreSQL share it: ReadWriteMany
  resources:
    requests:
      storage: 10Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: gatewayd
spec:
  replicas: 1
  strategy:
    type: Recreate # SQLite admits one process; on PostgreSQL, RollingUpdate
  selector:
    matchLabels:
      app.kubernetes.io/name: gatewayd
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gatewayd
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      terminationGracePeriodSeconds: 60 # keep it 30 above gateway.drain_timeout
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add GATEWAYD_* variables, which name settings
      shareProcessNamespace: true # the pod's first process then reaps what MCP servers leave behind
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: gatewayd
          image: gatewayd:dev # where you pushed it
          ports:
            - name: http
              containerPort: 8080
          startupProbe: # starting includes migrations
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            # 220 turns with long histories peak at about 190 MB (docs/performance.md). The daemon keeps to the
            # limit by itself. With the shell tool or stdio MCP servers, set gateway.memory_limit lower.
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: config, mountPath: /etc/gatewayd, readOnly: true}
            - {name: data, mountPath: /var/lib/gatewayd}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          projected:
            defaultMode: 0440
            sources:
              - configMap:
                  name: gatewayd
              - secret:
                  name: gatewayd
                  items:
                    - {key: app-secret, path: secrets/app-secret}
                    - {key: model-key, path: secrets/model-key}
        - name: data
          persistentVolumeClaim:
            claimName: gatewayd
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: gatewayd
spec:
  # One deaf bot fails /readyz, and must not cut off the console and the other bots' webhooks.
  # With several replicas, remove this.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: gatewayd
  ports:
    - {name: http, port: 8080, targetPort: http}
