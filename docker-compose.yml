# A team's server: see docs/operating.md. Put POSTGRES_PASSWORD in a file named .env beside this one.

x-policyhub: &policyhub
  build: .
  image: policyhub
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://policyhub@postgres/policyhub
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    REDIS_URL: redis://redis
    POLICYHUB_URL: ${POLICYHUB_URL:-http://localhost:8000}
    # These are passed on if they are set.
    POLICYHUB_ENCODER:
    POLICYHUB_HARVEST_ALLOW:
    POLICYHUB_HARVEST_DELAY:
    POLICYHUB_JOB_STALE_SECONDS:
    POLICYHUB_LOG_LEVEL:
    POLICYHUB_LLM_URL:
    POLICYHUB_LLM_MODEL:
    POLICYHUB_LLM_KEY:
    POLICYHUB_LLM_MAX_REQUESTS:
    HF_ENDPOINT:
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

x-checked: &checked
  interval: 20s
  timeout: 15s
  retries: 3
  start_period: 2m

services:
  web:
    <<: *policyhub
    command: [policyhub, web, --host, 0.0.0.0, --port, "8000"]
    ports:
      - ${POLICYHUB_LISTEN:-127.0.0.1:8000}:8000
    healthcheck:
      <<: *checked
      test: [CMD, python, -c, "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:8000/health/')"]

  worker:
    <<: *policyhub
    command: [policyhub, worker, default]
    healthcheck:
      <<: *checked
      test: [CMD, policyhub, doctor, --here, default]

  # Long work, on the CPU. Beside a GPU worker it would take half of that one's jobs, so set CPU_WORKERS=0.
  long-worker:
    <<: *policyhub
    command: [policyhub, worker, gpu]
    deploy:
      replicas: ${CPU_WORKERS:-1}
    healthcheck:
      <<: *checked
      test: [CMD, policyhub, doctor, --here, gpu]

  gpu-worker:
    <<: *policyhub
    profiles: [gpu]
    command: [policyhub, worker, gpu]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
    healthcheck:
      <<: *checked
      test: [CMD, policyhub, doctor, --here, gpu]

  scheduler:
    <<: *policyhub
    command: [policyhub, scheduler]
    healthcheck:
      <<: *checked
      test: [CMD, policyhub, doctor, --here, scheduler]

  postgres:
    image: postgres:15
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: policyhub
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      <<: *checked
      interval: 5s
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, policyhub]

  # It needs no volume: the job table is the truth, and lost messages are sent again.
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
    healthcheck:
      <<: *checked
      interval: 5s
      test: [CMD, redis-cli, ping]

volumes:
  home:
  database:
