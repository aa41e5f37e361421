# Sourced by the other scripts, from the project's root.

apt_install() {
    local sudo=
    [ "$(id -u)" = 0 ] || sudo=sudo
    echo "Installing $* with apt." >&2
    $sudo apt-get update -qq >&2
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        -o DPkg::Lock::Timeout=300 "$@" >&2
}

# use_environment FOLDER PIP_ARGUMENTS...: makes it if need be, and puts it first on the PATH.
use_environment() {
    local folder=$1 python=${PYTHON:-} newest wanted
    shift
    newest=$(cat .python-version)
    # The newest that onnxruntime is built for, or else the system's, as on a Pi.
    [ -n "$python" ] || { "python$newest" -V &>/dev/null && python=python$newest; } || python=python3
    if ! "$python" -c "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (${newest/./,}))"; then
        echo "accessd needs Python 3.11 to $newest. Install python$newest, or name one with PYTHON=." >&2
        exit 1
    fi
    wanted=$({ echo "$PWD $*"; "$python" -V; cat pyproject.toml tools/constraints.txt; } | cksum)
    if [ "$(cat "$folder/installed" 2>/dev/null)" != "$wanted" ]; then
        # Debian ships Python without the part that puts pip into a new environment.
        "$python" -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
        echo "Installing accessd into $folder. The first time, this takes a minute or two." >&2
        "$python" -m venv --clear "$folder"
        "$folder/bin/python" -m pip install --quiet --disable-pip-version-check "$@" >&2
        echo "$wanted" >"$folder/installed"
    fi
    PATH=$(realpath "$folder")/bin:$PATH
}

# constraints_for NUMPY_VERSION: the tested versions, around a NumPy that the system has chosen.
# It leaves out the lines for one Python alone: but for NumPy, a door has none of those libraries.
constraints_for() {
    local files=(tools/constraints.txt)
    [[ $1 == 1.* ]] && files=(tools/constraints-numpy1.txt "${files[@]}")
    echo "numpy==$1" | awk -F == '!/^#|;/ && !seen[$1]++' - "${files[@]}"
}
