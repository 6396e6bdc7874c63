# Needs DOMAIN and POSTGRES_PASSWORD, from the environment or from a .env file beside this one.
name: banksman

x-banksman: &banksman
  build: { context: .., dockerfile: docker/Dockerfile }
  restart: unless-stopped
  init: true
  environment:
    BANKSMAN_DATABASE_URL: postgresql://banksman:${POSTGRES_PASSWORD:?}@database/banksman
    BANKSMAN_BROKER_URL: redis://broker/0
    BANKSMAN_PUBLIC_URL: https://${DOMAIN:?}
    BANKSMAN_BEHIND_PROXY: "true"
    BANKSMAN_DATABASE_GB: ${DATABASE_GB:-20}
  depends_on:
    database: { condition: service_healthy }
    broker: { condition: service_started }
  logging: { driver: local }

services:
  web: { <<: *banksman, command: [run, web] }
  worker: { <<: *banksman, command: [run, live] }
  jobs: { <<: *banksman, command: [run, jobs], cpu_shares: 64 } # niceness counts only within a container
  beat: { <<: *banksman, command: [run, beat] }

  database:
    image: postgis/postgis:17-3.5
    restart: unless-stopped
    environment:
      POSTGRES_USER: banksman
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP: while it first sets itself up, it answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=banksman]
      interval: 2s
      retries: 60

  broker:
    image: redis:7-alpine
    restart: unless-stopped
    command: [redis-server, --save, ""]

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports: ["80:80", "443:443"]
    environment:
      DOMAIN: ${DOMAIN:?}
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    logging: { driver: local }

volumes:
  database:
  certificates:
