# Neo4j and kg-explain, reachable from this computer only. Set NEO4J_PASSWORD first, in the
# environment or in a file .env beside this one. See docs/databases.md.
name: kg-explain

services:
  # Given a password with a slash, Neo4j's image would stop and write it to its log.
  check-password:
    image: neo4j:5.26-community
    network_mode: none
    environment:
      PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 characters or more}
    entrypoint:
      - sh
      - -c
      - |
        case "$$PASSWORD" in
          */*) echo "NEO4J_PASSWORD holds a /, which Neo4j's image does not take. Choose another." >&2 ;;
          ????????*) exit 0 ;;
          *) echo "NEO4J_PASSWORD is too short. Give it 8 characters or more." >&2 ;;
        esac
        exit 1

  neo4j:
    image: neo4j:5.26-community
    environment:
      # The image reads any other NEO4J_* variable as a setting, so NEO4J_PASSWORD is not passed.
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 characters or more}
      NEO4J_dbms_usage__report_enabled: "false"
      NEO4J_server_memory_pagecache_size: 1g
    ports:
      - 127.0.0.1:7474:7474
      - 127.0.0.1:7687:7687
    volumes:
      - neo4j-data:/data
    healthcheck:
      test:
        - CMD-SHELL
        - NEO4J_PASSWORD="$${NEO4J_AUTH#*/}" cypher-shell -u neo4j "RETURN 1"
      interval: 10s
      timeout: 20s
      retries: 6
      start_period: 60s
    depends_on:
      check-password:
        condition: service_completed_successfully
    restart: unless-stopped

  workbench:
    build: .
    # Whoever owns the working folder, so that results can be written there.
    user: ${KG_EXPLAIN_USER:-1000:1000}
    # Beyond the container's own loopback it needs a token, and prints the address that holds it.
    command: [serve, --graph, "bolt://neo4j:7687", --host, 0.0.0.0, --port, "8000"]
    environment:
      KG_EXPLAIN_TOKEN: ${KG_EXPLAIN_TOKEN:-}
      NEO4J_USERNAME: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD:?Set NEO4J_PASSWORD to 8 characters or more}
      # Passed on only where they are set.
      OPENAI_API_KEY:
      OPENAI_CUSTOM_HEADERS:
      HF_TOKEN:
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - cache:/home/app/.cache
      - ${KG_EXPLAIN_GRAPHS:-.}:/graphs
    depends_on:
      neo4j:
        condition: service_healthy

volumes:
  neo4j-data:
  cache:
