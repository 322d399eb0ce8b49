# gatewayd with Prometheus and Grafana. Settings come from .env in this folder: see docs/reference/operations.md.
name: gatewayd

services:
  gatewayd:
    build: ..
    image: gatewayd
    pull_policy: build
    env_file: .env
    environment:
      RUNTIME_DIRECTORY: /run/gatewayd # for the socket of `gatewayd reload`
    ports: ["127.0.0.1:8080:8080"]
    volumes:
      - data:/var/lib/gatewayd
      # With a config file. Mount its folder, so that a reload sees what an editor saved.
      # - ./config:/etc/gatewayd:ro
    restart: unless-stopped
    init: true # reaps what MCP servers leave behind
    stop_grace_period: 60s # keep it 30s above gateway.drain_timeout
    read_only: true
    tmpfs: ["/tmp:exec", "/run/gatewayd:uid=65532,gid=65532,mode=700"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    logging:
      driver: local # rotates

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in deploy/.env}
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/gatewayd.json
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/datasources.yaml:/etc/grafana/provisioning/datasources/gatewayd.yaml:ro
      - ./grafana/dashboards.yaml:/etc/grafana/provisioning/dashboards/gatewayd.yaml:ro
      - ./grafana/gatewayd.json:/etc/grafana/dashboards/gatewayd.json:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

volumes:
  data:
  prometheus:
  grafana:
