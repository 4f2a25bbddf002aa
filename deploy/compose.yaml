# For one machine. In Millrace's checkout:
#   docker build -t millrace .
#   export MILLRACE_HTTP_TOKEN=$(openssl rand -hex 16) POSTGRES_PASSWORD=$(openssl rand -hex 16)
#   docker compose -f deploy/compose.yaml up --build --scale worker=3
name: millrace

services:
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
    volumes: [kafka:/var/lib/kafka/data]

  topics:
    image: apache/kafka:4.1.0
    command: >-
      /opt/kafka/bin/kafka-topics.sh --bootstrap-server kafka:9092
      --create --if-not-exists --topic views --partitions 12
    depends_on: [kafka]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: [postgres:/var/lib/postgresql/data]

  worker:
    build: app
    deploy: { replicas: 2 }
    restart: unless-stopped
    stop_grace_period: 30s
    environment:
      KAFKA_BROKERS: kafka:9092
      DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?}@postgres:5432/postgres
      MILLRACE_HTTP_TOKEN: ${MILLRACE_HTTP_TOKEN:?}
    # `docker compose port worker 9464` gives the dashboard's port.
    ports: ["127.0.0.1::9464"]
    # Workers may share a local volume: each locks a slot of its own.
    volumes: [state:/app/state]
    healthcheck:
      test:
        [CMD, node, -e, "fetch('http://127.0.0.1:9464/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
    depends_on:
      topics: { condition: service_completed_successfully }
      postgres: { condition: service_started }

volumes:
  kafka:
  postgres:
  state:
