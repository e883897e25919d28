# Throwaway servers for development and tests, on loopback only:
#
#   docker compose up --detach --wait
#
# And a discovery of the sample shop, which needs nothing but Docker:
#
#   docker compose run --rm demo
services:
  postgres: &postgres
    image: ${POSTGRES_IMAGE:-postgres:${POSTGRES_VERSION:-18}}
    command: [postgres, -c, fsync=off]
    environment:
      POSTGRES_PASSWORD: throwaway
    ports: ["127.0.0.1:${POSTGRES_PORT:-15432}:5432"]
    healthcheck:
      # Over TCP, because the server that sets up the data listens on a socket only.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      <<: &patiently
        interval: 2s
        timeout: 10s
        retries: 90

  mysql:
    image: ${MYSQL_IMAGE:-mysql:${MYSQL_VERSION:-8.4}}
    command: [mysqld, --innodb-flush-log-at-trx-commit=2, --sync-binlog=0]
    environment:
      MYSQL_ROOT_PASSWORD: throwaway
    ports: ["127.0.0.1:${MYSQL_PORT:-13306}:3306"]
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --user=root, --password=throwaway]
      <<: *patiently

  mariadb:
    image: ${MARIADB_IMAGE:-mariadb:${MARIADB_VERSION:-10.11}}
    command: [mariadbd, --innodb-flush-log-at-trx-commit=2, --innodb-file-per-table=0]
    environment:
      MARIADB_ROOT_PASSWORD: throwaway
    ports: ["127.0.0.1:${MARIADB_PORT:-13307}:3306"]
    healthcheck:
      test: [CMD, mariadb-admin, ping, --host=127.0.0.1, --user=root, --password=throwaway]
      <<: *patiently

  sqlserver:
    image: mcr.microsoft.com/mssql/server:${SQLSERVER_VERSION:-2022}-latest
    platform: linux/amd64
    environment:
      # Starting this service accepts Microsoft's licence for the Developer edition.
      ACCEPT_EULA: "Y"
      MSSQL_SA_PASSWORD: Throwaway-1
    ports: ["127.0.0.1:${SQLSERVER_PORT:-11433}:1433"]
    healthcheck:
      test: [CMD, /opt/mssql-tools18/bin/sqlcmd, -C, -b, -U, sa, -P, Throwaway-1, -Q, SELECT 1]
      <<: *patiently

  shop:
    <<: *postgres
    profiles: [demo]
    ports: []
    volumes: [./examples/shop.sql:/docker-entrypoint-initdb.d/shop.sql:ro]

  demo:
    profiles: [demo]
    image: ${DEMO_IMAGE:-sql-discover-postgres:local}
    # No registry has it, so it is built the first time.
    pull_policy: never
    build: {context: ., target: postgres}
    depends_on: {shop: {condition: service_healthy}}
    environment:
      DATABASE_URL: postgres://postgres:throwaway@shop/postgres
    entrypoint: [/usr/bin/sql-discover]
    command: [discover, --include-schema, shop, --exclude-table-pattern, .*_backup, --format, table]
