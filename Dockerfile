# One image for each engine:
#
#   docker build --target postgres --tag sql-discover-postgres:local .
#
# Where no base image can be pulled, build the binary first:
#
#   scripts/image-root target/image-root
#   docker build --target postgres --build-arg ROOT=prebuilt --file Dockerfile target/image-root
ARG ROOT

FROM rust:1.95-bookworm AS builder
WORKDIR /source
COPY . .
RUN scripts/image-root /image-root

FROM scratch AS compiled
COPY --from=builder /image-root/ /

FROM scratch AS prebuilt
COPY . /

# Podman 4 would skip the stages that a default on the ARG names.
FROM ${ROOT:-compiled} AS connector
USER 65532:65532
# Protobuf, because Flow's JSON reader rescans a long line on every read.
LABEL FLOW_RUNTIME_PROTOCOL=capture \
      FLOW_RUNTIME_CODEC=proto \
      org.opencontainers.image.licenses="MIT OR Apache-2.0"

FROM connector AS postgres
ENTRYPOINT ["/usr/bin/sql-discover", "connector", "postgres"]

FROM connector AS mysql
ENTRYPOINT ["/usr/bin/sql-discover", "connector", "mysql"]

FROM connector AS sqlserver
ENTRYPOINT ["/usr/bin/sql-discover", "connector", "sqlserver"]
