# shellcheck shell=bash
# The real hosts that the tests run our connectors in. Each has an environment of its own, since their pins differ.

# find_hosts FOLDER: puts their programs there, and the launchers of the wheel in TEST_WHEEL.
find_hosts() {
    local pyairbyte meltano target duckdb tools program
    pyairbyte=$(from_pypi pyairbyte airbyte==0.71.3 airbyte-cdk==7.39.1 pytest) || exit
    meltano=$(from_pypi meltano meltano==4.4.1) || exit
    target=$(from_pypi target-postgres meltanolabs-target-postgres==0.8.1 singer-sdk==0.54.9 psycopg2-binary) || exit
    duckdb=$(from_pypi target-duckdb target-duckdb==0.8.0) || exit
    tools=$(from_pypi singer-tools singer-tools==0.4.1) || exit
    wrap "$pyairbyte/python" "$1" pyairbyte
    wrap "$target/python" "$1" target-python
    wrap "$duckdb/python" "$1" duckdb-python
    for program in "$meltano/meltano" "$target/target-postgres" "$duckdb/target-duckdb" "$tools/singer-check-tap"; do
        wrap "$program" "$1"
    done
    if [[ -z ${TEST_WHEEL:-} ]]; then return; fi
    python3 -m venv --without-pip "$scratch/wheel"
    logged "$scratch/log" "$(python_installers)/pip" --python "$scratch/wheel/bin/python" install --no-index "$TEST_WHEEL"
    for program in "$scratch"/wheel/bin/*-sql-discover-*; do wrap "$program" "$1"; done
}
