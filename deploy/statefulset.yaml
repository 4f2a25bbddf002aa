# Set the image and the brokers, and make the secret:
#   kubectl create secret generic page-views --from-literal=DATABASE_URL=... --from-literal=MILLRACE_HTTP_TOKEN=...
apiVersion: v1
kind: Service
metadata:
  name: page-views
spec:
  clusterIP: None
  selector: { app: page-views }
  ports: [{ name: http, port: 9464 }]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: page-views
spec:
  serviceName: page-views
  replicas: 3
  # Else one pod that waits for Postgres would keep the others from starting, and from spooling.
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app: page-views }
  template:
    metadata:
      labels: { app: page-views }
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
    spec:
      # More than --shutdown-timeout.
      terminationGracePeriodSeconds: 30
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: worker
          image: registry.example.com/page-views:1
          envFrom:
            - secretRef: { name: page-views }
          env:
            - name: KAFKA_BROKERS
              value: kafka:9092
            - name: POD_NAME
              valueFrom:
                fieldRef: { fieldPath: metadata.name }
            - name: MILLRACE_HTTP_ADVERTISE
              value: http://$(POD_NAME).page-views:9464
          ports: [{ name: http, containerPort: 9464 }]
          # A long callback delays the answer, so this waits as long as --stuck-after.
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 10
          # A rolling update goes on once this pod has restored its state.
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 1Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: state, mountPath: /app/state }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - { name: tmp, emptyDir: {} }
  volumeClaimTemplates:
    # A local or block volume, and no NFS. It holds the state and up to --spool-limit.
    - metadata: { name: state }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 30Gi }
