# shellcheck shell=bash
# Fetches programs into a cache of our own. Nothing is installed in the system, so no root is
# needed, no service starts, and the machine's own servers stay as they are.

# Not under the home folder: a server started for root runs as nobody, who cannot enter that.
cache=${SQL_DISCOVER_CACHE:-/var/tmp/sql-discover-$EUID}
mkdir -p "$cache"
[[ -O $cache && ! -L $cache ]] || die "$cache is not yours; set SQL_DISCOVER_CACHE to another folder"
chmod 755 "$cache"

# from_conda NAME PACKAGE...: prints the folder of an environment with these conda-forge packages.
from_conda() {
    local root=$cache/$1
    shift
    if [[ ! -e $root/.complete ]]; then
        say "Fetching $* from conda-forge"
        rm -rf "$root"
        (umask 022 && logged "$cache/log" micromamba create --yes --prefix "$root" \
            --override-channels --channel conda-forge "$@") || exit
        touch "$root/.complete"
    fi
    echo "$root"
}

# from_debian NAME PACKAGE...: prints a folder in which these packages are unpacked, with those of
# their dependencies that the machine lacks, unless ALONE is set. Run its programs under `library_path`.
from_debian() {
    local root=$cache/$1 apt archive
    shift
    if [[ ! -e $root/.complete ]]; then
        have apt-get || die "cannot fetch $*: install it, or micromamba, and try again"
        say "Fetching $* from the distribution's packages"
        rm -rf "$root"
        mkdir -p "$cache/apt/lists/partial" "$root/apt/archives/partial"
        apt=(apt-get -o "Dir::State::Lists=$cache/apt/lists" -o "Dir::Cache=$root/apt" -o Debug::NoLocking=1)
        # Two scripts may fetch at once, and they share the lists.
        apt=(flock "$cache/apt" "${apt[@]}")
        logged "$cache/log" "${apt[@]}" update
        if [[ -n ${ALONE:-} ]]; then
            logged "$cache/log" env -C "$root/apt/archives" "${apt[@]}" download "$@"
        else
            logged "$cache/log" "${apt[@]}" install --yes --download-only --reinstall --no-install-recommends "$@"
        fi
        for archive in "$root"/apt/archives/*.deb; do dpkg-deb --extract "$archive" "$root"; done
        rm -rf "$root/apt"
        touch "$root/.complete"
    fi
    echo "$root"
}

# Prints the folder that holds pip, and uv, which installs in a fraction of its time.
python_installers() {
    local root=$cache/uv
    (
        flock 9
        if [[ ! -x $root/bin/uv ]]; then
            logged "$cache/log" python3 -m venv --clear "$root"
            logged "$cache/log" "$root/bin/pip" install --disable-pip-version-check uv==0.14.0
        fi
    ) 9>"$root.lock" || exit
    echo "$root/bin"
}

# from_pypi NAME PACKAGE...: prints the folder that holds the programs of these Python packages.
from_pypi() {
    local root=$cache/$1 installers
    shift
    if [[ $(cat "$root/.complete" 2>/dev/null) != "$*" ]]; then
        say "Fetching $* from PyPI"
        installers=$(python_installers) || exit
        logged "$cache/log" python3 -m venv --clear --without-pip "$root"
        UV_HTTP_TIMEOUT=180 logged "$cache/log" "$installers/uv" pip install --system-certs --no-config \
            --cache-dir "$cache/uv-downloads" --python "$root/bin/python" "$@"
        echo "$*" >"$root/.complete"
    fi
    echo "$root/bin"
}

# from_npm NAME PACKAGE...: prints the folder that holds these Node.js packages.
from_npm() {
    local root=$cache/$1
    shift
    if [[ $(cat "$root/.complete" 2>/dev/null) != "$*" ]]; then
        say "Fetching $* from npm"
        logged "$cache/log" npm install --prefix "$root" --ignore-scripts --no-audit --no-fund --no-update-notifier "$@"
        echo "$*" >"$root/.complete"
    fi
    echo "$root/node_modules"
}

# from_cargo NAME CRATE@VERSION: prints the folder that holds a crate's programs.
from_cargo() {
    local root=$cache/$1
    if [[ ! -d $root/bin ]]; then
        say "Building $2 (a few minutes, the first time)"
        CARGO_PROFILE_DEV_DEBUG=false logged "$cache/log" cargo install --locked --debug --root "$root" "$2"
    fi
    echo "$root/bin"
}
