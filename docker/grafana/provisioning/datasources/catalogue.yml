apiVersion: 1
datasources:
  - name: tecast
    uid: tecast
    type: grafana-postgresql-datasource
    url: postgres:5432
    user: tecast_grafana
    isDefault: true
    jsonData:
      database: tecast
      sslmode: disable
      postgresVersion: 1500
    secureJsonData:
      password: $GRAFANA_DB_PASSWORD
