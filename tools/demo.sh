#!/usr/bin/env bash
# Installs accessd into .venv and runs `accessd demo` with any arguments given.
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/environment.sh

use_environment .venv --editable '.[demo]'
cd "$OLDPWD"
exec accessd demo "$@"
