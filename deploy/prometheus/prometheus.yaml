global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yaml]

# Docker's DNS answers a service's name with every replica's address.
scrape_configs:
  - job_name: farm-server
    static_configs:
      - targets: ["server:9100"]
  - job_name: farm-worker
    dns_sd_configs:
      - {names: [worker], type: A, port: 9100, refresh_interval: 15s}
