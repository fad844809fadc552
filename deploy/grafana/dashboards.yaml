apiVersion: 1
providers:
  - name: farm
    type: file
    options: {path: /etc/farm}
