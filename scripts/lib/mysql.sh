# shellcheck shell=bash
# Throwaway MySQL and MariaDB servers.

# mysql_programs VERSION: prints the folder that holds mysqld and its clients.
mysql_programs() {
    local packages=("mysql-server=$1" "mysql-client=$1") root
    if [[ $1 == 5.* ]]; then packages=("mysql=$1"); fi
    root=$(from_conda "mysql-$1" "${packages[@]}") || exit
    echo "$root/bin"
}

# Prints the folder that holds MariaDB's clients, and has its server in ../sbin.
mariadb_programs() {
    local root
    root=$(from_debian mariadb mariadb-server-core mariadb-client-core mariadb-client) || exit
    echo "$root/usr/bin"
}

# start_mysql PROGRAMS [SERVER_OPTION...]: starts MySQL or MariaDB, whichever PROGRAMS holds.
# Sets `url` to the new server's.
start_mysql() {
    local programs=$1 folder port run daemon client set_up
    shift
    folder=$(server_folder mysql)
    port=$(free_port)
    as_server "$folder" "$programs"
    # A server that starts deletes the temporary tables that it finds, even those of another server.
    local options=(--no-defaults --basedir="${programs%/bin}" --datadir="$folder/data" --tmpdir="$folder")

    if [[ -e $programs/mariadb ]]; then
        daemon=${programs%/bin}/sbin/mariadbd client=$programs/mariadb
        set_up=("$programs/mariadb-install-db" "${options[@]}" --skip-test-db --skip-name-resolve
            --auth-root-authentication-method=normal)
    else
        daemon=$programs/mysqld client=$programs/mysql
        options+=(--loose-mysqlx=off --skip-log-bin)
        set_up=("$daemon" "${options[@]}" --initialize-insecure "$@")
    fi
    [[ -d $folder/data ]] || logged "$folder/log" "${run[@]}" "${set_up[@]}"
    cat >"$folder/init.sql" <<'SQL'
CREATE USER IF NOT EXISTS admin IDENTIFIED BY 'throwaway';
GRANT ALL ON *.* TO admin WITH GRANT OPTION;
SQL
    chmod 644 "$folder/init.sql"

    url=mysql://admin:throwaway@127.0.0.1:$port
    server=("${run[@]}" "$daemon" "${options[@]}" --init-file="$folder/init.sql"
        --bind-address=127.0.0.1 --port="$port" --socket="$folder/socket" --pid-file="$folder/pid"
        --skip-name-resolve --secure-file-priv="$folder" --innodb-flush-log-at-trx-commit=2
        --innodb-file-per-table=0 "$@")
    is_ready=(env MYSQL_PWD=throwaway "$(library_path "$programs")" "$client" --no-defaults
        --host=127.0.0.1 --port="$port" --user=admin --execute 'DO 1')
    launch KILL "$folder"
}
