# Adds HTTPS on a public host name. See docs/operations/agency.md.
services:
  proxy:
    image: docker.io/library/caddy:2-alpine
    environment:
      ALSOBOUGHT_DOMAIN: ${ALSOBOUGHT_DOMAIN:?set it in .env}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    depends_on: [api]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    logging:
      driver: json-file
      options: {max-size: 10m, max-file: "3"}

volumes:
  certificates:
