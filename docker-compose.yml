# POSTGRES_PASSWORD comes from the environment or from a file named .env: see docs/operating.md.
name: readerstudy

x-readerstudy: &readerstudy
  build: .
  init: true
  restart: unless-stopped
  environment:
    READERSTUDY_DATABASE_URL: postgresql://readerstudy@postgres/readerstudy
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a long random value}
    READERSTUDY_BROKER_URL: redis://redis:6379/0
    READERSTUDY_URL: ${READERSTUDY_URL:-}
  volumes:
    - home:/data
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  web:
    <<: *readerstudy
    command: serve --host 0.0.0.0 --no-workers
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/sign-in/')"]
      interval: 30s
      start_period: 60s

  worker:
    <<: *readerstudy
    command: worker short

  model-worker:
    <<: *readerstudy
    command: worker models

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: readerstudy
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a long random value}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, readerstudy]
      interval: 5s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 20

volumes:
  home:
  postgres:
