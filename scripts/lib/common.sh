# shellcheck shell=bash
# What every script needs: messages, a scratch folder, and servers that end when the script does.

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# phase NAME COMMAND...: runs a command, and says how long it took.
phase() {
    local name=$1 start=$SECONDS
    shift
    "$@"
    say "$(printf '== %d:%02d %s' $(((SECONDS - start) / 60)) $(((SECONDS - start) % 60)) "$name")"
}

scratch=$(mktemp -d -t sql-discover.XXXXXX)
chmod 755 "$scratch"
started=()
at_exit=()

clean_up() {
    local step
    for step in "${at_exit[@]}"; do "$step" || true; done
    stop_servers
    rm -rf "$scratch"
}
trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

# Stops only the servers that this script started.
stop_servers() {
    local server
    for server in "${started[@]}"; do kill -"${server%:*}" "${server#*:}" 2>/dev/null || true; done
    for server in "${started[@]}"; do wait "${server#*:}" 2>/dev/null || true; done
    started=()
}

# as_server FOLDER PROGRAM: sets `run` to the words that go before PROGRAM, or one beside it, to run
# it in FOLDER. Database servers refuse to run as root.
as_server() {
    run=(env -C "$1" "$(library_path "$2")")
    if ((EUID == 0)); then run+=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups); fi
}

# Prints the setting with which a program that was unpacked from a package finds its libraries.
library_path() {
    local root=${1%%/usr/*} machine
    machine=$(uname -m)-linux-gnu
    echo "LD_LIBRARY_PATH=$root/usr/lib/$machine:$root/lib/$machine"
}

# wrap PROGRAM FOLDER [NAME]: puts a script in FOLDER that runs PROGRAM with its libraries.
wrap() {
    local script=$2/${3:-${1##*/}}
    # Without its bytecode, a large Python program spends most of each start on compiling.
    printf '#!/bin/sh\nexec env -u PYTHONDONTWRITEBYTECODE %s %s "$@"\n' "$(library_path "$1")" "$1" >"$script"
    chmod 755 "$script"
}

# Prints a folder that a server can write to: a new one, or KEEP_DATA, which outlives the script.
server_folder() {
    local folder
    folder=${KEEP_DATA:-$(mktemp -d "$scratch/$1.XXX")}
    mkdir -p "$folder"
    if ((EUID == 0)); then chown nobody "$folder"; fi
    echo "$folder"
}

# Prints a loopback port that nothing listens on, below those that the kernel hands out.
free_port() {
    local port
    while true; do
        port=$((20000 + RANDOM % 12000))
        if ! is_listening "$port" && mkdir "$scratch/port-$port" 2>/dev/null; then break; fi
    done
    echo "$port"
}

is_listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# logged LOG COMMAND...: runs a command, and shows its output only if it fails.
logged() {
    local log=$1
    shift
    "$@" >>"$log" 2>&1 || { tail -n 40 "$log" >&2; die "this failed: $*"; }
}

# launch STOP_SIGNAL FOLDER: starts the command in the array `server`, which logs to FOLDER/log,
# and waits until the command in the array `is_ready` succeeds.
server=() is_ready=()
launch() {
    local deadline=$((SECONDS + 300))
    launched=("$@")
    # Data that is kept deserves a clean shutdown.
    if [[ -n ${KEEP_DATA:-} ]]; then set -- TERM "$2"; fi
    "${server[@]}" >>"$2/log" 2>&1 </dev/null &
    started+=("$1:$!")
    until "${is_ready[@]}" >/dev/null 2>&1 </dev/null; do
        if ! kill -0 $! 2>/dev/null || ((SECONDS > deadline)); then
            tail -n 40 "$2/log" >&2
            die "a server did not start"
        fi
        sleep 0.2
    done
}

# For a script that has launched one server.
restart_server() {
    stop_servers
    launch "${launched[@]}"
}
