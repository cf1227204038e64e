# A hub on PostgreSQL, behind Caddy, which gets its certificate. Set HUB_HOST and POSTGRES_PASSWORD first.
services:
  hub:
    build: { context: ., dockerfile: Containerfile }
    command: [serve, --listen, "0.0.0.0:8700", --url, "https://${HUB_HOST:?a host name}"]
    environment:
      LIVE_HUB_DATABASE: postgres://live:${POSTGRES_PASSWORD:?letters and digits}@database/live
    depends_on:
      database: { condition: service_healthy }
    restart: unless-stopped

  database:
    image: postgres:17
    environment:
      POSTGRES_USER: live
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, live]
      interval: 2s
      retries: 30
    volumes: ["database:/var/lib/postgresql/data"]
    restart: unless-stopped

  proxy:
    image: caddy:2
    command: [caddy, reverse-proxy, --from, "${HUB_HOST}", --to, "hub:8700"]
    ports: ["80:80", "443:443"]
    volumes: ["certificates:/data"]
    restart: unless-stopped

volumes:
  database:
  certificates:
