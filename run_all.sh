#!/usr/bin/env bash
# Regenerate every figure and table, or with --test, run every check. Sets up .venv if it must.
#   ./run_all.sh [--profile smoke|standard|paper] [--retrain] [--seeds N]
#   ./run_all.sh --test
set -euo pipefail
cd "$(dirname "$0")"

if [ "${1:-}" = --help ] || [ "${1:-}" = -h ]; then
    sed -n '2,4s/^# //p' "$(basename "$0")"
    exit
fi

# An active environment that has this very checkout installed, such as conda's, is used as it is.
here='import pathlib, rdmtrack; assert pathlib.Path(rdmtrack.__file__).parents[2].samefile(".")'
if [ ! -e .venv ] && python -c "$here" 2>/dev/null; then
    python=python
else
    python=.venv/bin/python
    wanted="$(pwd; cat pyproject.toml constraints.txt)"
    if [ "$(cat .venv/installed 2>/dev/null)" != "$wanted" ]; then
        echo "Setting up .venv, which takes a few minutes, once." >&2
        base="${PYTHON:-$(command -v python3.11 || echo python3)}"
        "$base" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed.")'
        [ -x "$python" ] || "$base" -m venv .venv
        "$python" -m pip install -q --disable-pip-version-check "$(grep ^torch== constraints.txt)"
        "$python" -m pip install -q --disable-pip-version-check -c constraints.txt -e '.[lab,test]'
        echo "$wanted" > .venv/installed
    fi
fi

if [ "${1:-}" != --test ]; then
    exec "$python" -m rdmtrack reproduce -o . "$@"
fi

"$python" -m ruff check .
"$python" -m ruff format --check .
"$python" -m mypy
"$python" -m pytest -q
# Strict nbval runs the smoke copies again, and compares what they print.
rm -rf .work/smoke
"$python" -m rdmtrack reproduce -o . --profile smoke
TQDM_DISABLE=1 "$python" -m pytest -q --nbval --nbval-current-env .work/smoke/executed
