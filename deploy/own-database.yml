# Leaves PostgreSQL out, for a database that you run yourself. See docs/operations/databases.md.
x-own-database: &own-database
  environment:
    ALSOBOUGHT_DATABASE_URL: ${ALSOBOUGHT_DATABASE_URL:?set it in .env}
    ALSOBOUGHT_DATABASE_PASSWORD_FILE: ${ALSOBOUGHT_DATABASE_PASSWORD_FILE:-}
  extra_hosts: ["host.docker.internal:host-gateway"]

services:
  api: *own-database
  worker: *own-database
  migrate:
    <<: *own-database
    depends_on: !reset {}
  db:
    profiles: [unused]
  secrets:
    profiles: [unused]
