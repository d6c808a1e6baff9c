# Needs a .env file with BROOMLINE_HOST and POSTGRES_PASSWORD; see docs/operators.md.
name: broomline

x-service: &service
  restart: unless-stopped
  logging:
    driver: local  # rotates, where the default grows until the disk is full

x-site: &site
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  environment:
    BROOMLINE_URL: https://${BROOMLINE_HOST:?put the site's host name in .env}
    DATABASE_URL: postgres://broomline@/broomline
    PGHOST: /database-socket  # an upload takes a tenth less CPU time this way than over the network
    PGPASSWORD: ${POSTGRES_PASSWORD:?put a long random password in .env}
    REDIS_URL: redis://redis/0
    # These pass through from .env where it sets them.
    BROOMLINE_METRICS_TOKEN:
    EMAIL_URL:
    BROOMLINE_FROM_EMAIL:
    BROOMLINE_S3_BUCKET:
    BROOMLINE_S3_URL:
    BROOMLINE_S3_ADDRESSING:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_DEFAULT_REGION:
    BROOMLINE_MAP_TILES:
    BROOMLINE_MAP_CREDIT:
    BROOMLINE_SECOND_FACTOR:
    BROOMLINE_OIDC_URL:
    BROOMLINE_OIDC_CLIENT_ID:
    BROOMLINE_OIDC_CLIENT_SECRET:
    BROOMLINE_OIDC_NAME:
    BROOMLINE_OIDC_SCOPES:
    BROOMLINE_OIDC_GROUPS_CLAIM:
  volumes:
    - data:/data
    - database-socket:/database-socket
  depends_on:
    prepare: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

x-background: &background
  <<: *site
  healthcheck:
    test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]
    start_period: 30s

services:
  proxy:
    <<: *service
    image: caddy:2.10-alpine
    cap_drop: [ALL]
    cap_add:
      - NET_BIND_SERVICE
      - DAC_OVERRIDE  # to read a Caddyfile that was checked out for its owner alone
    environment:
      BROOMLINE_HOST: ${BROOMLINE_HOST}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [web]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://127.0.0.1:2019/config/"]

  # Runs once at each start: migrates, and prints the link that creates the first admin.
  prepare:
    <<: *site
    command: [process, prepare]
    restart: "no"
    volumes:
      - data:/data
      - database-socket:/database-socket
      - ${BROOMLINE_BACKUPS:-backups}:/backups
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *site
    command: [process, web, --host, 0.0.0.0]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8000/health/')"]
      start_period: 30s

  recognition:
    <<: *background
    command: [process, recognition, --alive-file, /tmp/alive]
    cpu_shares: 256  # of the usual 1024: on a busy machine, requests and outgoing messages go first
    deploy:
      replicas: ${BROOMLINE_WORKERS:-2}

  training:
    <<: *background
    command: [process, training, --alive-file, /tmp/alive]
    cpu_shares: 128

  chores:
    <<: *background
    command: [process, chores, --alive-file, /tmp/alive]

  beat:
    <<: *background
    command: [process, beat, --alive-file, /tmp/alive]

  postgres:
    <<: *service
    image: postgres:17
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    environment:
      POSTGRES_USER: broomline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
      - database-socket:/var/run/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=broomline]
      interval: 5s
      start_period: 60s

  # The backlog is in the database, so Redis keeps nothing on disk.
  redis:
    <<: *service
    image: redis:7-alpine
    user: redis
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  backups:
  certificates:
  data:
  database:
  database-socket:
