# Throwaway servers for development and tests, on loopback only:
#
#   docker compose up --detach --wait
services:
  postgres:
    image: postgres:${POSTGRES_VERSION:-18}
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
    image: mysql:${MYSQL_VERSION:-8.4}
    environment:
      MYSQL_ROOT_PASSWORD: throwaway
    ports: ["127.0.0.1:${MYSQL_PORT:-13306}:3306"]
    healthcheck:
      test: [CMD, mysqladmin, ping, --host=127.0.0.1, --password=throwaway]
      <<: *patiently

  mariadb:
    image: mariadb:${MARIADB_VERSION:-10.11}
    environment:
      MARIADB_ROOT_PASSWORD: throwaway
    ports: ["127.0.0.1:${MARIADB_PORT:-13307}:3306"]
    healthcheck:
      test: [CMD, healthcheck.sh, --connect, --innodb_initialized]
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
