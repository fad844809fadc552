# Everything in the cluster, with generated passwords. Add image.repository.
redis:
  bundled: {enabled: true}
store:
  bundled: {enabled: true}
server:
  replicas: 1
worker:
  replicas: 1
