# Neo4j, and a workspace that is refreshed into it. See docs/neo4j.md.
services:
  neo4j:
    image: neo4j:5.26-community
    restart: unless-stopped
    ports:
      - "127.0.0.1:7474:7474"
      - "127.0.0.1:7687:7687"
    environment:
      NEO4J_AUTH: "neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 or more characters, with no slash}"
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_bolt_telemetry_enabled: "false"
      NEO4J_client_allow__telemetry: "false"
    volumes:
      - neo4j-data:/data
    healthcheck:
      test: ["CMD", "wget", "--quiet", "--output-document=-", "http://127.0.0.1:7474"]
      interval: 10s
      start_period: 2m

  refresh:
    profiles: [refresh]
    build: .
    restart: unless-stopped
    init: true
    user: "${CONFOUNDRY_USER:-1000:1000}"
    # Sharing Neo4j's network makes localhost:7687 right both here and on the host.
    network_mode: "service:neo4j"
    depends_on:
      neo4j:
        condition: service_healthy
    environment:
      NEO4J_PASSWORD: "${NEO4J_PASSWORD}"
      REFRESH_SECONDS: "${REFRESH_SECONDS:-86400}"
      HOME: /tmp
      FAILED: /tmp/refresh-failed
    volumes:
      - "${CONFOUNDRY_WORKSPACE:-./workspace}:/workspace"
    command:
      - sh
      - -c
      - |
        while true; do
          if confoundry refresh; then rm -f "$$FAILED"; else touch "$$FAILED"; fi
          sleep "$$REFRESH_SECONDS"
        done
    healthcheck:
      test: ["CMD-SHELL", "test ! -e \"$$FAILED\""]
      interval: 1m

volumes:
  neo4j-data:
