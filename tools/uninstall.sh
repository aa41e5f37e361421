#!/usr/bin/env bash
# Undoes tools/install.sh, which leaves a copy of this in /opt/accessd.
set -euo pipefail
PATH=/usr/sbin:/usr/bin:/sbin:/bin

USAGE="Usage: sudo $0 [--purge [--yes]]

Removes the services, a hub's too, the program and the models. People, the log, the settings and the boot settings
that keep the relay at rest are kept for another install.

  --purge  Delete those too, and the services' users. It asks first, unless --yes is given."
UNITS=/etc/systemd/system

purge='' yes=''
for option; do
    case $option in
        --purge) purge=yes ;;
        -y | --yes) yes=yes ;;
        -h | --help) echo "$USAGE"; exit ;;
        *) echo "$USAGE" >&2; exit 2 ;;
    esac
done
[ "$(id -u)" = 0 ] || { echo "Error: Run it with sudo." >&2; exit 1; }

if [ "$purge" ] && [ -z "$yes" ]; then
    echo "This deletes everyone enrolled, the log and the settings, for good. Disconnect the lock first."
    read -rp "Type delete to go on: " answer || true
    [ "${answer:-}" = delete ] || { echo "Nothing was removed."; exit 1; }
fi

for unit in accessd{,-hub}{-dashboard,}.service; do
    [ -f "$UNITS/$unit" ] || continue
    # While its program is still there, for the stop hook to lock the door with.
    [ ! -d /run/systemd/system ] || systemctl stop "$unit"
    rm -f "$UNITS/$unit" "$UNITS/multi-user.target.wants/$unit"
    [ ! -d /run/systemd/system ] || systemctl daemon-reload
done
if [ "$purge" ] && grep -qs '^# accessd: begin' /boot/firmware/config.txt; then
    # Only lines of our own kinds, so that a lost end marker cannot take the rest of the file.
    sed -Ezi 's/# accessd: begin[^\n]*\n((gpio=|dtparam=strict_gpiod)[^\n]*\n)*(# accessd: end[^\n]*\n?)?//' \
        /boot/firmware/config.txt
    sync
fi
rm -rf /usr/local/bin/accessd{,-hub} /opt/accessd/{venv,releases,uninstall.sh} /opt/accessd/models/{face_*,minifasnet_*}.onnx
rmdir --ignore-fail-on-non-empty /opt/accessd/models /opt/accessd 2>/dev/null || true  # an own model stays

if [ "$purge" ]; then
    rm -rf /{var/lib,etc}/accessd{,-hub} $UNITS/accessd{,-hub}{,-dashboard}.service.d /etc/systemd/system.conf.d/accessd.conf
    for name in accessd accessd-hub; do
        ! getent group $name >/dev/null || groupdel --force $name
        ! id $name &>/dev/null || userdel $name
    done
    echo "accessd and all its data are removed. The packages from apt stay."
else
    echo "accessd is removed. Any data in /var/lib/accessd*, the settings and the boot settings stay."
fi
