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

# ready_data PROGRAMS [SERVER_OPTION...]: prints a folder whose `data` is that of a new server.
# Copying it takes a fraction of the time that setting one up does.
ready_data() {
    local programs=$1 option folder run set_up
    if [[ -e $programs/mariadb ]]; then
        set_up=("$programs/mariadb-install-db" --no-defaults --skip-test-db --skip-name-resolve
            --auth-root-authentication-method=normal)
    else
        set_up=("$programs/mysqld" --no-defaults --initialize-insecure --skip-log-bin)
        # MySQL fixes this one when it sets a folder up.
        for option in "${@:2}"; do
            if [[ $option == --lower-case-table-names=* ]]; then set_up+=("$option"); fi
        done
    fi
    folder=$cache/data-$({ echo "${set_up[@]}" && stat --format %Y "$programs"; } | cksum | cut -d ' ' -f 1)
    (
        flock 9
        if [[ -e $folder/.complete ]]; then exit; fi
        rm -rf "$folder"
        as_server "$(KEEP_DATA=$folder server_folder)" "$programs"
        logged "$folder/log" "${run[@]}" "${set_up[@]}" --basedir="${programs%/bin}" --datadir="$folder/data" --tmpdir="$folder"
        # Each copy then makes up a server UUID of its own.
        rm -f "$folder/data/auto.cnf"
        touch "$folder/.complete"
    ) 9>"$folder.lock" || exit
    echo "$folder"
}

# start_mysql PROGRAMS [SERVER_OPTION...]: starts MySQL or MariaDB, whichever PROGRAMS holds.
# Sets `url` to the new server's.
start_mysql() {
    local programs=$1 folder port run daemon client ready
    shift
    folder=$(server_folder mysql)
    port=$(free_port)
    as_server "$folder" "$programs"
    # A server that starts deletes the temporary tables that it finds, even those of another server.
    local options=(--no-defaults --basedir="${programs%/bin}" --datadir="$folder/data" --tmpdir="$folder")

    if [[ -e $programs/mariadb ]]; then
        daemon=${programs%/bin}/sbin/mariadbd client=$programs/mariadb
        options+=(--innodb-file-per-table=0)
        
    else
        daemon=$programs/mysqld client=$programs/mysql
        options+=(--loose-mysqlx=off --skip-log-bin)
        fi
    if [[ ! -d $folder/data ]]; then
        ready=$(ready_data "$programs" "$@") || exit
        cp --archive "$ready/data" "$folder"
    fi
    cat >"$folder/init.sql" <<'SQL'
CREATE USER IF NOT EXISTS admin IDENTIFIED BY 'throwaway';
GRANT ALL ON *.* TO admin WITH GRANT OPTION;
SQL
    chmod 644 "$folder/init.sql"

    url=mysql://admin:throwaway@127.0.0.1:$port
    server=("${run[@]}" "$daemon" "${options[@]}" --init-file="$folder/init.sql"
        --bind-address=127.0.0.1 --port="$port" --socket="$folder/socket" --pid-file="$folder/pid"
        --skip-name-resolve --secure-file-priv="$folder" --innodb-flush-log-at-trx-commit=2 "$@")
    is_ready=(env MYSQL_PWD=throwaway "$(library_path "$programs")" "$client" --no-defaults
        --host=127.0.0.1 --port="$port" --user=admin --execute 'DO 1')
    launch KILL "$folder"
}
