# shellcheck shell=bash
# What every script needs: messages, a scratch folder, and servers that end when the script does.

say() { printf '%s\n' "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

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

# Database servers refuse to run as root.
unprivileged=()
if ((EUID == 0)); then
    unprivileged=(setpriv --reuid nobody --regid "$(id -g nobody)" --clear-groups)
fi

# Prints a new folder that a server can write to.
server_folder() {
    local folder
    folder=$(mktemp -d "$scratch/$1.XXX")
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

# launch STOP_SIGNAL FOLDER COMMAND...: starts a server, which logs to FOLDER/log.
launch() {
    local signal=$1 folder=$2
    shift 2
    (cd "$folder" && exec "$@") >>"$folder/log" 2>&1 </dev/null &
    started+=("$signal:$!")
}

# await FOLDER CHECK...: waits until the server launched last passes a check.
await() {
    local folder=$1 deadline=$((SECONDS + 120))
    shift
    until "$@" >/dev/null 2>&1; do
        if ! kill -0 "${started[-1]#*:}" 2>/dev/null || ((SECONDS > deadline)); then
            tail -n 40 "$folder/log" >&2
            die "a server did not start"
        fi
        sleep 0.2
    done
}
