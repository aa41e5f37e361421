#!/usr/bin/env bash
# Installs, upgrades and uninstalls in a clean Debian root: tools/check_installer.sh bookworm|trixie
set -euo pipefail
cd "$(dirname "$0")/.."
. tools/environment.sh
. tools/debian_root.sh
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT
UNIT=/etc/systemd/system/accessd.service
PYTHON=/opt/accessd/venv/bin/python

install_it() { inside tools/install.sh --settings config/strike.yaml --models /srv/models --yes </dev/null; }
as() { inside runuser -u "$1" -- sh -c "cd / && umask 077 && $2"; }
knows() { as "$1" "accessd people list" | grep -w "$2" >/dev/null; }
kept() { cat "$root"/{etc/accessd/accessd.yaml,var/lib/accessd/secret.key,boot/firmware/config.txt} | cksum; }
release() { readlink "$root/opt/accessd/venv"; }
leftovers() { cd "$root" && find etc opt usr var/lib -name '*accessd*' && grep -l accessd etc/{passwd,group} boot/firmware/*; }

make_root "$scratch/root" "${1:?Name bookworm or trixie}"
SECONDS=0
# At a terminal, with a slip and an unsafe pin among the answers.
printf '%s\n' magloc Maglock low 17 '' usb '' | inside script -qec 'tools/install.sh --models /srv/models -y' /dev/null
echo "The first run took $SECONDS s, and $(du -sm "$root/opt/accessd" | cut -f1) MB."
check "the answers are in the settings" test "$(grep -cxE ' *(lock: maglock|pin: 5|active: low|source: 0)' "$root/etc/accessd/accessd.yaml")" = 4
check "there is no compiler" inside sh -c '! command -v cc gcc'
check "NumPy is the system's" inside $PYTHON -c 'import numpy; assert numpy.__file__.startswith("/usr/lib/")'
inside tools/install.sh --hub --dashboard --models /srv/models </dev/null
for unit in /etc/systemd/system/accessd{,-hub}{,-dashboard}.service; do
    check "$unit is enabled" inside systemctl is-enabled --quiet "${unit##*/}"
    check "systemd-analyze verify says nothing" inside sh -c "! { systemd-analyze verify $unit 2>&1 || echo failed; } | grep ."
    inside systemd-analyze security --offline=true "$unit" | tail -1
    check "its exposure is 3.0 or lower" inside sh -c "systemd-analyze security --offline=true --threshold=30 $unit >/dev/null"
done
check "the dashboard starts" as accessd "timeout 5 accessd dashboard --port 0 | grep -q 'is at http://127.0.0.1'"
check "config.txt holds the relay at rest" grep -qx gpio=5=op,dh,pu "$root/boot/firmware/config.txt"

inside accessd people add carl --pin >/dev/null
as admin "accessd people add dora --pin && accessd doctor models" >/dev/null
check "after root and an admin, the service's user can write" as accessd "accessd people add emil >/dev/null"
check "doctor finds the state directory sound" as admin "accessd doctor disk database models"
check "others cannot read it" as nobody "! ls /var/lib/accessd /etc/accessd 2>/dev/null"
as admin "accessd-hub people add fay && accessd-hub doors add front" >/dev/null 2>&1
check "the hub starts as its own user" as accessd-hub "timeout 5 accessd-hub hub 2>&1 | grep -q 'hub is running'"
check "it has people of its own" as admin "accessd-hub people list | grep -qw fay && ! accessd people list | grep -qw fay"
check "the door's user cannot read them" as accessd "! ls /var/lib/accessd-hub /etc/accessd-hub 2>/dev/null"
check "admins cannot read the secrets" as admin "! ls /etc/accessd/secrets 2>/dev/null"

sed -i 's/id: front/id: side/' "$root/etc/accessd/accessd.yaml"
before=$(kept) first=$(release) SECONDS=0
install_it
echo "The second run took $SECONDS s."
check "a second run changes nothing" test "$(kept) $(release)" = "$before $first"

sed -i 's/^version = .*/version = "99.0"/' "$root/srv/accessd/pyproject.toml"
install_it
check "an upgrade installs the new version" as admin "accessd --version | grep -q 99.0"
check "it removes the old one" test ! -e "$root$first"
check "it keeps the settings and the key" test "$(kept)" = "$before"
check "it keeps the people" knows admin dora

second=$(release)
sed -i 's/"click>=8.1"/"click>=999"/' "$root/srv/accessd/pyproject.toml"
check "an upgrade that cannot work fails" test "$(install_it &>/dev/null || echo $?)" = 1
check "and leaves the door as it was" test "$(release) $(knows accessd carl && echo works)" = "$second works"

inside /opt/accessd/uninstall.sh
check "uninstalling removes the program" test ! -e "$root/opt/accessd" -a ! -e "$root$UNIT"
check "it keeps the data" test "$(kept)" = "$before" -a -s "$root/var/lib/accessd/accessd.db"
inside tools/uninstall.sh --purge --yes
check "a purge leaves nothing" test -z "$(leftovers)"
