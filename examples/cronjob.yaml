# Every two hours, syncs a catalog that is kept on a volume. Review and publish it from there.
apiVersion: batch/v1
kind: CronJob
metadata:
  name: sql-discover-sync
spec:
  schedule: "17 */2 * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      backoffLimit: 2
      activeDeadlineSeconds: 3600
      template:
        spec:
          restartPolicy: Never
          securityContext:
            runAsNonRoot: true
            fsGroup: 65532
          containers:
            - name: sync
              # Any of the three images will do. They have no sops, so the password comes from a secret.
              image: sql-discover-postgres:latest
              command: [/usr/bin/sql-discover, sync, /catalog/flow.yaml, --infer, --log, /catalog/sync.jsonl]
              env:
                - name: PGPASSWORD
                  valueFrom:
                    secretKeyRef: {name: shop-reader, key: password}
              resources:
                limits: {memory: 1Gi}
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
              volumeMounts:
                - {name: catalog, mountPath: /catalog}
          volumes:
            - name: catalog
              persistentVolumeClaim: {claimName: flow-catalog}
