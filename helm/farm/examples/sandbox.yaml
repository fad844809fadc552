# Keeps Chromium's sandbox. First put deploy/seccomp.json on every worker node, as
# /var/lib/kubelet/seccomp/farm.json.
worker:
  seccompProfile: {type: Localhost, localhostProfile: farm.json}
