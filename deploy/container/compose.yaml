# A jobtracker and two tasktrackers on one machine. In this folder:
#
#   ./make_keys.sh keys jobtracker:8021
#   docker compose up --build --detach
#   docker compose exec jobtracker jobclient run -- echo hello
name: muster

x-muster: &muster
  image: muster:0.2.0
  pull_policy: never
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  jobtracker:
    <<: *muster
    build:
      context: ../..
      dockerfile: deploy/container/Containerfile
    command:
      - jobtracker
      - --listen=0.0.0.0:8021
      - --advertise=jobtracker
      - --http=0.0.0.0:8022
      - --http-cert=/run/secrets/http.crt
      - --http-key=/run/secrets/http.key
      - --admit=admin=/run/secrets/admin.json
      - --admit=tasktracker=/run/secrets/tasktracker.json
      - --admit=viewer=/run/secrets/metrics.json
    secrets: [admin.json, tasktracker.json, metrics.json, http.crt, http.key]
    volumes: ["state:/var/lib/muster"]
    ports: ["127.0.0.1:8021:8021", "127.0.0.1:8022:8022"]
    healthcheck:
      test: [CMD, jobclient, trackers]
      interval: 5s
      start_period: 10m

  tasktracker:
    <<: *muster
    # It offers the CPUs of its limit, and less than all its memory: it needs some itself.
    command: [tasktracker, --access=/run/secrets/tasktracker.json, --memory=1792M, --pass-env=PATH]
    secrets: [tasktracker.json]
    depends_on:
      jobtracker: {condition: service_healthy}
    stop_grace_period: 30s
    deploy:
      replicas: 2
      resources:
        limits: {cpus: "2", memory: 2G}

volumes:
  state:

secrets:
  admin.json: {file: keys/admin.json}
  tasktracker.json: {file: keys/tasktracker.json}
  metrics.json: {file: keys/metrics.json}
  http.crt: {file: keys/http.crt}
  http.key: {file: keys/http.key}
