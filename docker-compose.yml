# The three secrets come from the environment or from a file named .env: see docs/operating.md.
name: readerstudy

x-bucket-credentials: &bucket-credentials
  AWS_ACCESS_KEY_ID: readerstudy
  AWS_SECRET_ACCESS_KEY: ${BUCKET_PASSWORD:?Set BUCKET_PASSWORD to a long random value}

x-readerstudy: &readerstudy
  build: .
  init: true
  restart: unless-stopped
  environment:
    <<: *bucket-credentials
    AWS_ENDPOINT_URL: http://storage:8333
    READERSTUDY_BUCKET: readerstudy
    READERSTUDY_DATABASE_URL: postgresql://readerstudy@postgres/readerstudy
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD to a long random value}
    READERSTUDY_BROKER_URL: redis://redis:6379/0
    READERSTUDY_PSEUDONYM_KEY: ${READERSTUDY_PSEUDONYM_KEY:?Set READERSTUDY_PSEUDONYM_KEY to a long random value}
  # Any other setting, such as READERSTUDY_URL.
  env_file:
    - path: .env
      required: false
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy
    storage:
      condition: service_healthy
  healthcheck:
    test: [CMD-SHELL, "find /data/worker.alive -mmin -2 | grep -q ."]
    interval: 30s
    start_period: 60s

services:
  web:
    <<: *readerstudy
    command: serve --host 0.0.0.0 --no-workers
    ports:
      - 127.0.0.1:8000:8000
    volumes:
      - web:/data
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/')"]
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

  storage:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only its S3 gateway asks for credentials, so only that listens to the other containers.
    command: server -dir=/data -ip=127.0.0.1 -s3 -s3.ip.bind=0.0.0.0 -volume.max=0 -master.volumeSizeLimitMB=1024
    environment: *bucket-credentials
    volumes:
      - storage:/data
    healthcheck:
      test: [CMD, wget, -qO-, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      retries: 20

volumes:
  web:
  postgres:
  storage:
