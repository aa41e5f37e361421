#!/usr/bin/env bash
# Installs or upgrades accessd on 64-bit Raspberry Pi OS. docs/install.md says what goes where.
set -euo pipefail
umask 022
PATH=/usr/sbin:/usr/bin:/sbin:/bin  # the system's Python, which has picamera2

USAGE="Usage: sudo tools/install.sh [--hub] [--settings FILE] [--models DIR] [--dashboard] [--yes]

  --hub            Install the hub of several doors, beside any door on this machine.
  --settings FILE  Start with these settings, such as config/strike.yaml, and ask nothing about the door.
  --models DIR     Copy the models from this folder, and download none.
  --dashboard      Also start the dashboard, now and at each boot.
  --yes            Change the boot settings without asking. They are still shown.

Run it again to upgrade. People, the log and the settings are kept."
PREFIX=/opt/accessd
UNITS=/etc/systemd/system
PI_PACKAGES=(python3-picamera2 python3-lgpio)
NEEDS_MB=700

main() {
    read_options "$@"
    cd "$(dirname "$0")/.."
    . tools/environment.sh
    check_machine
    choose_settings
    install_packages
    add_user
    build_release
    prepare
    # Up to here a running door was left alone, so a failed upgrade costs it nothing.
    switch_release
    finish
}

fail() { echo "Error: $*" >&2; exit 1; }
step() { printf '\n== %s\n' "$*"; }
has_systemd() { [ -d /run/systemd/system ]; }

read_options() {
    role=door given='' dashboard='' models=${ACCESSD_MODELS:-} yes=()
    unset ACCESSD_MODELS ACCESSD_CONFIG
    local words
    words=$(getopt -n install.sh -o hy -l hub,settings:,models:,dashboard,yes,help -- "$@") || set -- --wrong
    [ "${1:-}" = --wrong ] || eval "set -- $words"
    while [ "$*" != -- ]; do
        case $1 in
            --hub) role=hub ;;
            --settings) given=$2; shift ;;
            --models) models=$2; shift ;;
            --dashboard) dashboard=yes ;;
            -y | --yes) yes=(--yes) ;;
            -h | --help) echo "$USAGE"; exit ;;
            *) echo "$USAGE" >&2; exit 2 ;;
        esac
        shift
    done
    [ -z "$given" ] || [ -f "$given" ] || fail "There is no file $given. Correct --settings."
    [ -z "$models" ] || compgen -G "$models/*.onnx" >/dev/null ||
        fail "There are no models in $models. docs/commands.md lists the four files."
    given=${given:+$(realpath "$given")} models=${models:+$(realpath "$models")}
    # So that a plain run upgrades a machine with only a hub. --settings adds a door to it.
    [ "$given" ] || [ -d /etc/accessd ] || [ ! -d /etc/accessd-hub ] || role=hub
    if [ "$given" ] && [ "$(grep -qiE '^role: *hub' "$given" && echo hub || echo door)" != $role ]; then
        fail "$given is not a $role's settings. --hub goes with a file like config/hub.yaml."
    fi
    # Of the unit, its user, its folders and its command.
    name=$([ $role = hub ] && echo accessd-hub || echo accessd)
    SETTINGS=/etc/$name/accessd.yaml STAGED=/etc/$name/new.yaml
}

check_machine() {
    [ "$(id -u)" = 0 ] || fail "Run it with sudo."
    command -v apt-get >/dev/null || fail "This needs Raspberry Pi OS, or another Debian."
    [[ $(dpkg --print-architecture) == @(arm64|amd64) ]] ||
        fail "This system is 32-bit, for which there is no onnxruntime. Flash the 64-bit Raspberry Pi OS."
    # shellcheck source=/dev/null
    [[ $(. /etc/os-release && echo "${VERSION_CODENAME:-}") != @(buster|bullseye) ]] ||
        fail "This system's Python is too old. Flash Raspberry Pi OS Bookworm or Trixie."
    mkdir -p $PREFIX
    (($(df --output=avail -m $PREFIX | tail -1) >= NEEDS_MB)) ||
        fail "$PREFIX has under $NEEDS_MB MB free. Make room, and run this again."
    exec 9<$PREFIX
    flock --nonblock 9 || fail "Another installer is running. Wait for it."
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch" "$STAGED"' EXIT
    trap 'echo; fail "Interrupted. It is safe to run this again."' INT
}

# ask QUESTION PATTERN [DEFAULT]
ask() {
    local answer
    while read -rp "$1${3:+ [$3]}: " answer; do
        answer=${answer:-${3:-}}
        [[ ${answer,,} =~ ^($2)$ ]] && echo "${answer,,}" && return
        echo "Please type one of the answers in the question." >&2
    done
    echo >&2 && fail "There was no answer, so nothing was installed."
}

# A wrong guess at the lock or the level leaves a door open, so neither has a default.
choose_settings() {
    settings=$given
    if [ -f "$SETTINGS" ]; then
        settings=$SETTINGS
        [ -z "$given" ] || cmp -s "$given" "$SETTINGS" ||
            echo "Keeping $SETTINGS. To use $given instead, copy it over that file."
    elif [ $role = hub ]; then
        settings=${given:-$PWD/config/hub.yaml}
    elif [ -z "$given" ] && [ -t 0 ]; then
        local lock active pin camera=picamera2 usb
        step "Your door. docs/wiring.md shows each part."
        lock=$(ask "Is the lock a strike (power unlocks) or a maglock (power locks)" 'strike|maglock')
        active=$(ask "Does the relay board switch on when its input is high, or low" 'high|low')
        # Other pins switch such a board on at power-on.
        if [ "$active" = high ]; then
            pin=$(ask "Its GPIO number (not its place on the header), 9 to 13 or 16 to 27" '9|1[0-36-9]|2[0-7]' 17)
        else
            pin=$(ask "Its GPIO number (not its place on the header), 4 to 8" '[4-8]' 5)
        fi
        usb=$(compgen -G '/dev/v4l/by-id/*-index0' | head -1) || true
        [ "$(ask "Is the camera a pi camera module, or usb" 'pi|usb' "$([ "$usb" ] && echo usb || echo pi)")" = pi ] ||
            camera=${usb:-0}
        [ "$dashboard" ] || [ "$(ask "Start the web dashboard too, yes or no" 'yes|no' yes)" = no ] || dashboard=yes
        settings=$scratch/accessd.yaml
        sed -e "s/^  lock: .*/  lock: $lock/; s/^    active: .*/    active: $active/; s/^    pin: .*/    pin: $pin/" \
            -e "s|^  source: .*|  source: $camera|" config/accessd.yaml >"$settings"
    fi
}

install_packages() {
    step "System packages"
    local package wanted=() missing=()
    for package in ca-certificates kmod passwd procps python3-venv python3-numpy python3-evdev "${PI_PACKAGES[@]}"; do
        [ "$(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] ||
            if [ -f /etc/rpi-issue ] || [[ " ${PI_PACKAGES[*]} " != *" $package "* ]]; then
                wanted+=("$package")
            else
                missing+=("$package")
            fi
    done
    ((${#wanted[@]} == 0)) || apt_install "${wanted[@]}" >"$scratch/apt.log" 2>&1 ||
        fail "apt could not install ${wanted[*]}. Check the network and the date. It said:
$(tail -5 "$scratch/apt.log")"
    ((${#missing[@]} == 0)) || echo "This is not Raspberry Pi OS, so ${missing[*]} are left out."
}

add_user() {
    local group
    for group in "$name" gpio input video; do groupadd --system --force "$group"; done
    id "$name" &>/dev/null ||
        useradd --system --gid "$name" --home-dir /nonexistent --shell /usr/sbin/nologin "$name"
    install -d -m 2770 -o "$name" -g "$name" "/var/lib/$name"
    install -d -m 750 -g "$name" "/etc/$name"
    install -d -m 700 "/etc/$name/secrets"
    [ "${SUDO_USER:-root}" = root ] || usermod --append --groups "$name" "$SUDO_USER"
}

# An environment cannot be moved, so each is built in a folder named for what goes into it.
build_release() {
    step "accessd and its libraries"
    # picamera2's compiled parts import with no NumPy but the system's.
    constraints_for "$(python3 -Ic 'import numpy; print(numpy.__version__)')" >"$scratch/constraints.txt"
    release=$PREFIX/releases/$({
        python3 -V && cat "$scratch/constraints.txt"
        find accessd pyproject.toml -type f ! -name '*.pyc' -print0 | sort -z | xargs -0 sha256sum
    } | sha256sum | cut -c -12)
    [ ! -f "$release/complete" ] || { echo "They are up to date." && return; }
    echo "This takes a few minutes."
    python3 -m venv --clear --system-site-packages "$release"
    "$release/bin/python" -I -m pip install --quiet --disable-pip-version-check --no-cache-dir \
        --only-binary :all: --constraint "$scratch/constraints.txt" '.[dashboard]' ||
        { rm -rf "$release" && fail "pip failed, as above. Check the network and the date, and run this again."; }
    sync --file-system "$release" && touch "$release/complete"
}

prepare() {
    step "Models and settings"
    # Where they will stand, since their paths are relative to the file.
    [ -z "$settings" ] || install -m 640 -g "$name" "$settings" "$STAGED"
    local accessd=(env XDG_DATA_HOME=/opt "$release/bin/accessd" ${settings:+-c "$STAGED"})
    [ -z "$settings" ] || "${accessd[@]}" doctor settings || fail "Correct $settings, and run this again."
    "${accessd[@]}" models fetch ${models:+--from "$models"} ||
        fail "Run this again when the models can be had, from Hugging Face or with --models DIR."
    if [ $role = door ] && [ "$settings" ] && [ -f /boot/firmware/config.txt ]; then
        step "Boot settings"
        "${accessd[@]}" boot "${yes[@]}" || true
    fi
}

switch_release() {
    step "The service"
    # First, since the new release may upgrade a database. A door and a hub here share it.
    local each
    paused=()
    for each in accessd{,-dashboard} accessd-hub{,-dashboard}; do
        if has_systemd && [ -f "$UNITS/$each.service" ]; then
            [[ $each == "$name" ]] || ! systemctl is-enabled --quiet "$each" || paused+=("$each")
            systemctl stop "$each"
        fi
    done
    [ -L $PREFIX/venv ] || rm -rf $PREFIX/venv
    ln -sfn "$release" $PREFIX/venv
    [ -z "$settings" ] || [ -f "$SETTINGS" ] || mv "$STAGED" "$SETTINGS"
    for each in accessd accessd-hub; do
        [ -d /etc/$each ] || continue
        install -D -m 644 systemd/$each.service $UNITS/$each.service
        # The hub's dashboard differs from a door's only in its user and its folders.
        sed -E "/^ExecStart=/! s/accessd/$each/" systemd/accessd-dashboard.service >$UNITS/$each-dashboard.service
    done
    install -D tools/launcher.sh /usr/local/bin/accessd
    [ ! -d /etc/accessd-hub ] || ln -sf accessd /usr/local/bin/accessd-hub
    install tools/uninstall.sh $PREFIX/uninstall.sh
    echo "Installed $(/usr/local/bin/accessd --version)."
}

finish() {
    if has_systemd; then
        systemctl daemon-reload
        ((${#paused[@]} == 0)) || systemctl start --no-block "${paused[@]}"
    fi
    if [ -z "$settings" ]; then
        echo "The door has no settings yet. Run this again at a terminal, or with --settings FILE."
        return
    fi
    systemctl enable --quiet "$name" || echo "There is no systemd to start the $role at boot."
    [ -z "$dashboard" ] || systemctl enable --quiet "$name-dashboard" || true
    if has_systemd; then
        step "Starting and checking the $role"
        local started=yes
        systemctl start "$name" 2>/dev/null || started=''
        ! systemctl is-enabled --quiet "$name-dashboard" || systemctl start "$name-dashboard" || true
        "/usr/local/bin/$name" doctor || true
        [ "$started" ] || [ $role = hub ] || fail "The door does not start, and stays locked. Mend the faults above."
        [ "$started" ] || fail "The hub does not start. Mend the faults above."
    fi
    # Only now, so that an older checkout's installer can go back to one with no download.
    find $PREFIX/releases -mindepth 1 -maxdepth 1 ! -path "$release" -exec rm -rf {} +
    [ $role = door ] || cat <<NEXT

The hub is installed. Name the broker in $SETTINGS, as docs/sites.md shows. Next:
  sudo systemctl restart accessd-hub
  sudo accessd-hub doors add DOOR    # accessd-hub is accessd with the hub's settings
NEXT
    [ $role = hub ] || cat <<NEXT

accessd is installed. Its settings are in $SETTINGS: add any exit button, contact or
fire input there, as in config/maglock.yaml. Next:
  sudo reboot                   # for the boot settings, and to use accessd without sudo
  accessd doctor
  sudo accessd doctor --wiring  # at the door, with the lock's supply on
  accessd enroll ID PHOTO --name NAME --consent "how it was given"
NEXT
    [ -z "$dashboard" ] || cat <<NEXT
For the dashboard, at https://$(uname -n).local:$([ $role = hub ] && echo 8081 || echo 8080)/ once it has a certificate:
  sudo $name operators add NAME --role admin
  sudo $name dashboard certificate && sudo systemctl restart $name-dashboard
NEXT
}

main "$@"
