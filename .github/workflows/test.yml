name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - { postgres: "13", mysql: "8.4", mariadb: "10.11", sqlserver: "2019" }
          - { postgres: "16", mysql: "8.0", mariadb: "11.4", sqlserver: "2022" }
          - { postgres: "18", mysql: "9", mariadb: "11.8", sqlserver: "2025" }
    env:
      SERVERS: compose
      POSTGRES_VERSION: ${{ matrix.postgres }}
      MYSQL_VERSION: ${{ matrix.mysql }}
      POSTGRES_VERSIONS: ${{ matrix.postgres }}
      MYSQL_VERSIONS: ${{ matrix.mysql }}
      MARIADB_VERSION: ${{ matrix.mariadb }}
      SQLSERVER_VERSION: ${{ matrix.sqlserver }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - uses: mamba-org/setup-micromamba@v2
      - run: scripts/test --all
