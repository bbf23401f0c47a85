apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: kayak
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: kayak
  updateStrategy:
    type: RollingUpdate
    rollingUpdate:
      maxSurge: 0 # one kayak at a time holds a node's state directory
      maxUnavailable: 1
  template:
    metadata:
      labels:
        app.kubernetes.io/name: kayak
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 30 # above kayak's --shutdown-timeout of 25s
      tolerations:
        - operator: Exists
      containers:
        - name: kayak
          image: kayak
          command: [kayak, apply, /etc/kayak/declarations, --state-dir, /var/lib/kayak]
          env:
            - name: KAYAK_VAR_node
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
            limits:
              memory: 512Mi
          securityContext:
            runAsUser: 0 # container logs belong to root
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          # No subPath: the kubelet does not update a file mounted that way.
          volumeMounts:
            - name: declarations
              mountPath: /etc/kayak/declarations
              readOnly: true
            - name: keys
              mountPath: /etc/kayak/keys
              readOnly: true
            - name: logs
              mountPath: /var/log/pods
              readOnly: true
            - name: state
              mountPath: /var/lib/kayak
      volumes:
        - name: declarations
          configMap:
            name: kayak
        - name: keys
          secret:
            secretName: kayak-s3
            defaultMode: 0400
        - name: logs
          hostPath:
            path: /var/log/pods
            type: Directory
        # The state must outlive the pod, or a new one would land every log again.
        - name: state
          hostPath:
            path: /var/lib/kayak
            type: DirectoryOrCreate
