apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: kayak

resources:
  - daemonset.yaml

images:
  - name: kayak
    newName: registry.example.com/kayak # an image that has kayak on its PATH

configMapGenerator:
  - name: kayak
    files:
      - main.hcl
    options:
      # With a fixed name, an edit reaches the running pods instead of replacing them.
      disableNameSuffixHash: true
