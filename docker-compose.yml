# `docker compose up` needs no editing. .env.example lists the settings.
name: tecast

x-logging: &logging
  driver: json-file
  options: { max-size: 10m, max-file: "5" }

x-service: &service
  restart: unless-stopped
  logging: *logging
  security_opt: [no-new-privileges:true]

x-tecast: &tecast
  <<: *service
  build: { context: ., dockerfile: docker/Dockerfile }
  cap_drop: [ALL]
  init: true # As process 1, tecast would ignore a SIGTERM that came while it starts.
  depends_on:
    migrate: { condition: service_completed_successfully }

# The password is kept out of the URL, so that it may hold any character.
x-database: &database
  TECAST_DATABASE_URL: postgresql://tecast@postgres:5432/tecast
  PGPASSWORD: ${POSTGRES_PASSWORD:-internal-only}

services:
  postgres:
    <<: *service
    image: postgres:17.6-alpine
    environment:
      POSTGRES_USER: tecast
      POSTGRES_DB: tecast
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-internal-only}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP: while it initialises, Postgres answers on its socket and then restarts.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, tecast]
      interval: 5s
      retries: 24

  migrate:
    <<: *tecast
    command: [migrate]
    restart: "no"
    environment:
      <<: *database
      TECAST_GRAFANA_DB_PASSWORD: ${GRAFANA_DB_PASSWORD:-internal-only-views}
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *tecast
    command: [worker]
    environment:
      <<: *database
      TECAST_ARCHIVE: ${TECAST_ARCHIVE:-}
      TECAST_INDICES: ${TECAST_INDICES:-}
      TECAST_REALTIME: ${TECAST_REALTIME:-}
      TECAST_NOTIFY: ${TECAST_NOTIFY:-}
      TECAST_EARTHDATA_USER: ${TECAST_EARTHDATA_USER:-}
      TECAST_EARTHDATA_PASSWORD: ${TECAST_EARTHDATA_PASSWORD:-}
      TECAST_EARTHDATA_TOKEN: ${TECAST_EARTHDATA_TOKEN:-}
    healthcheck:
      test: [CMD, tecast, status, --check-worker]
      interval: 1m
      start_period: 30m

  api:
    <<: *tecast
    command: [serve, --no-scheduler]
    environment:
      <<: *database
      TECAST_HOST: 0.0.0.0
    deploy:
      replicas: ${API_REPLICAS:-1}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
      interval: 10s
      start_period: 30s

  # The one published port, in front of however many API replicas there are.
  proxy:
    <<: *service
    image: nginxinc/nginx-unprivileged:1.28.0-alpine
    ports: ["${BIND_ADDRESS:-127.0.0.1}:${API_PORT:-8000}:8080"]
    volumes: [./docker/nginx.conf:/etc/nginx/conf.d/default.conf:ro]
    depends_on:
      api: { condition: service_healthy }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/health"]
      interval: 10s

  grafana:
    <<: *service
    image: grafana/grafana:12.2.0
    ports: ["${BIND_ADDRESS:-127.0.0.1}:${GRAFANA_PORT:-3000}:3000"]
    environment:
      # Everything is provisioned from files, so there is no account and no password: only viewers.
      GF_SECURITY_DISABLE_INITIAL_ADMIN_CREATION: "true"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_ANONYMOUS_ORG_ROLE: Viewer
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/skill.json
      GRAFANA_DB_PASSWORD: ${GRAFANA_DB_PASSWORD:-internal-only-views}
      # Grafana refuses an empty URL, so without a webhook the proxy swallows the alerts.
      ALERT_WEBHOOK_URL: ${ALERT_WEBHOOK_URL:-http://proxy:8080/no-webhook}
    volumes:
      - grafana:/var/lib/grafana
      - ./docker/grafana/provisioning:/etc/grafana/provisioning:ro
      - ./docker/grafana/dashboards:/etc/grafana/dashboards:ro
    depends_on:
      migrate: { condition: service_completed_successfully }
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:3000/api/health"]
      interval: 10s
      start_period: 1m

volumes:
  postgres:
  grafana:
