apiVersion: 1
providers:
  - name: tecast
    folder: tecast
    type: file
    options:
      path: /etc/grafana/dashboards
