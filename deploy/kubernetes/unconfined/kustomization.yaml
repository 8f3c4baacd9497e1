# In place of the component `sandbox`, for clusters that cannot have it. It lets trusted jobs run
# unconfined, where they can read the agent's key and the enrolment token.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
configMapGenerator:
  - name: benchfarm-policy
    literals:
      - 'sandbox.json={"sandbox": "auto"}'
patches:
  - target: {kind: StatefulSet}
    patch: |
      apiVersion: apps/v1
      kind: StatefulSet
      metadata:
        name: benchfarm-agent
      spec:
        template:
          spec:
            containers:
              - name: agent
                env:
                  - {name: BENCHFARM_SANDBOX, value: /etc/benchfarm-policy/sandbox.json}
                volumeMounts:
                  - {name: policy, mountPath: /etc/benchfarm-policy, readOnly: true}
            volumes:
              - {name: policy, configMap: {name: benchfarm-policy}}
