# What the scripts in this folder share. They run from the root of the checkout, with $version set.
checkout=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

expect_in() {
    grep -qF -- "$1" <<<"$2" || fail "no '$1' in: $2"
}

# expect_exit STATUS TEXT COMMAND...
expect_exit() {
    local status=0 output
    output=$("${@:3}" 2>&1) || status=$?
    [ "$status" = "$1" ] || fail "${*:3} ended with $status, not $1: $output"
    expect_in "$2" "$output"
}

expect_working_binary() {
    local elsewhere
    elsewhere=$(mktemp -d -p "$work")
    [ "$("$1" --version)" = "batchproof $version" ] || fail "$1 has another version"
    (cd "$elsewhere" && "$1" demo >/dev/null) || fail "$1 demo"
    expect_in lookback "$(cat "$elsewhere/batchproof-demo/report.html")"
}

# pip_install ENVIRONMENT PIP-ARGUMENT...: into a fresh virtual environment, made by $PYTHON or python3.
pip_install() {
    "${PYTHON:-python3}" -m venv --without-pip "$1"
    "$pip" --python "$1/bin/python" install --quiet --disable-pip-version-check --no-compile "${@:2}"
}

"$checkout/scripts/need-packages" python
python3 -m venv "$work/pip"
pip=$work/pip/bin/pip
