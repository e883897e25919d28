# shellcheck shell=bash
# Docker or Podman, and the servers of docker-compose.yml.

project=sql-discover-test-$$
has_docker() { have docker && docker info >/dev/null 2>&1; }

# Sets `engine`, and `compose` to the words that start a Compose command. Fails if there is no engine.
find_engine() {
    local root
    if has_docker; then
        engine=docker compose=(docker compose)
    elif have podman && have micromamba; then
        root=$(from_conda compose docker-compose) || exit
        serve_podman
        engine=podman compose=(env "DOCKER_HOST=unix://$scratch/podman" "$root/bin/docker-compose")
    else
        return 1
    fi
    compose+=(--project-name "$project")
}

serve_podman() {
    export CONTAINERS_CONF=$scratch/containers.conf
    # Podman's own limits are more than a small machine may grant. crun refuses hosts that mix both
    # versions of cgroups.
    cat >"$CONTAINERS_CONF" <<END
containers.default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]
engine.cgroup_manager = "cgroupfs"
engine.runtime = "$(if have runc; then echo runc; else echo crun; fi)"
END
    server=(podman system service --time 0 "unix://$scratch/podman")
    is_ready=(test -S "$scratch/podman")
    launch TERM "$scratch"
    check_health >/dev/null 2>&1 &
    started+=("TERM:$!")
}

# Podman leaves health checks to systemd, which may not be there.
check_health() {
    local container
    while sleep 2; do
        for container in $(podman ps --quiet --filter health=starting --filter "label=com.docker.compose.project=$project"); do
            podman healthcheck run "$container" || true
        done
    done
}

stop_compose() { "${compose[@]}" --profile demo down --volumes --timeout 1; }

# start_compose SERVICE...: starts these servers, and adds them to the TEST_* variables.
start_compose() {
    local service port
    for service in "$@"; do
        port=$(free_port)
        export "${service^^}_PORT=$port"
        TEST_SERVICES+="$port=$service "
        case $service in
            postgres) TEST_POSTGRES_URLS+="postgres://postgres:throwaway@127.0.0.1:$port/postgres " ;;
            sqlserver) TEST_SQLSERVER_URLS+="sqlserver://sa:Throwaway-1@127.0.0.1:$port " ;;
            *) TEST_MYSQL_URLS+="mysql://root:throwaway@127.0.0.1:$port " ;;
        esac
    done
    at_exit+=(stop_compose)
    "${compose[@]}" up --detach --wait "$@" || { "${compose[@]}" logs --tail 20 >&2; die "a server did not start"; }
    export TEST_SERVICES TEST_COMPOSE=${compose[*]} TEST_NETWORK=${project}_default
}

# Where no image can be pulled, makes stand-ins for the official PostgreSQL, MySQL and MariaDB ones.
build_server_images() {
    local base postgres mysql root=$scratch/server
    # As apt is told that nothing is installed, it fetches all that these need.
    echo 'Dir::State::status "/dev/null";' >"$scratch/apt.conf"
    base=$(APT_CONFIG=$scratch/apt.conf from_debian image-base base-files bash coreutils dash grep \
        libuuid1 locales sed tzdata mariadb-client mariadb-server-core) || exit
    postgres=$(from_conda "postgres-$POSTGRES_VERSION" "postgresql=$POSTGRES_VERSION") || exit
    mysql=$(mysql_programs "$MYSQL_VERSION") || exit

    cp --archive "$base" "$root"
    install -d "$root/usr/lib/locale"
    install -d --mode 1777 "$root/tmp"
    install scripts/server-entrypoint "$root"
    echo 'server:x:999:999::/tmp:/bin/sh' >"$root/etc/passwd"
    I18NPATH=$base/usr/share/i18n localedef --prefix "$root" --inputfile en_US --charmap UTF-8 en_US.UTF-8

    import_image postgres "$postgres"
    import_image mysql "${mysql%/bin}"
    import_image mariadb
}

# import_image SERVICE [FOLDER]: a conda environment works only at its own path, so FOLDER keeps that.
import_image() {
    say "Building a local $1 image"
    export "${1^^}_IMAGE=localhost/sql-discover-$1-server:test"
    tar --create --directory "$root" . ${2:+--directory / "${2#/}"} |
        "$engine" import --quiet --change 'ENTRYPOINT ["/server-entrypoint"]' --change 'USER server' \
            --change "ENV PATH=${2:+$2/bin:}/usr/sbin:/usr/bin:/bin" --change 'ENV LANG=en_US.UTF-8' \
            - "localhost/sql-discover-$1-server:test" >/dev/null
}
