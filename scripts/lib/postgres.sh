# shellcheck shell=bash
# Throwaway PostgreSQL servers.

# postgres_programs VERSION: prints the folder that holds initdb, postgres and psql.
# An empty version stands for whichever is nearest to hand.
postgres_programs() {
    local version=$1 root found
    found=$(compgen -G "/usr/lib/postgresql/${version:-1[3-8]}/bin/initdb" | tail -n 1) || true
    if [[ -n $found ]]; then
        dirname "$found"
    elif have micromamba; then
        root=$(from_conda "postgres-${version:-18}" "postgresql=${version:-18}") || exit
        echo "$root/bin"
    elif [[ -z $version ]] && have initdb; then
        dirname "$(realpath "$(command -v initdb)")"
    else
        root=$(from_debian "postgres-${version:-debian}" "postgresql${version:+-$version}" \
            "postgresql-client${version:+-$version}") || exit
        dirname "$(compgen -G "$root/usr/lib/postgresql/*/bin/initdb" || die "no server in $root")"
    fi
}

# start_postgres PROGRAMS [SERVER_OPTION...]: sets `url` to the new server's, and `psql` to a client.
start_postgres() {
    local programs=$1 folder port run
    shift
    folder=$(server_folder postgres)
    port=$(free_port)
    as_server "$folder" "$programs"
    echo throwaway >"$folder/password"
    chmod 644 "$folder/password"
    [[ -d $folder/data ]] || logged "$folder/log" "${run[@]}" "$programs/initdb" --pgdata data \
        --username postgres --no-sync --pwfile password --auth scram-sha-256 --encoding UTF8 --locale C
    url=postgres://postgres:throwaway@127.0.0.1:$port/postgres
    psql=(env "$(library_path "$programs")" "$programs/psql" --no-psqlrc --quiet --set ON_ERROR_STOP=1)
    server=("${run[@]}" "$programs/postgres" -D data -h 127.0.0.1 -p "$port" -k "$folder" -F "$@")
    is_ready=("${psql[@]}" "$url" --command '')
    launch QUIT "$folder"
}
