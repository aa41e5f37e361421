#!/usr/bin/env bash
# Makes what tools/check_pi.py boots: tools/pi_image.sh FOLDER
# It is Debian 12 for arm64 with accessd installed. It needs root, and qemu-user-static in binfmt_misc.
set -euo pipefail
out=$(realpath -m "${1:?Name a folder for the image}")
cd "$(dirname "$0")/.."
. tools/environment.sh
. tools/debian_root.sh

install_accessd() {
    make_root "$out/root" bookworm --arch=arm64
    inside tools/install.sh --settings config/usb-camera.yaml --models /srv/models --yes </dev/null
}

# What Raspberry Pi OS has and Debian lacks, and a broker.
add_parts() {
    inside apt-get install -qq --no-install-recommends busybox-static mosquitto systemd-timesyncd >/dev/null
    inside /opt/accessd/venv/bin/pip install --quiet --only-binary :all: lgpio==0.2.2.0 \
        --target /usr/local/lib/python3.11/dist-packages
    echo 'KERNEL=="gpiochip*", GROUP="gpio", MODE="0660"' >"$root/etc/udev/rules.d/99-gpio.rules"
}

# Unpacked by hand: under emulation, the package's own scripts take half an hour.
add_kernel() {
    local package version
    package=$(inside apt-cache depends linux-image-arm64 | awk '/Depends/ { print $2 }')
    version=${package#linux-image-}
    inside apt-get -qq download "$package" 2>/dev/null
    dpkg-deb --fsys-tarfile "$root"/srv/accessd/linux-image-*.deb | tar -x --keep-directory-symlink -C "$root"
    depmod --basedir "$root" "$version"
    cp "$root/boot/vmlinuz-$version" "$out/kernel"
    cp "$root/usr/lib/linux-image-$version/broadcom/bcm2837-rpi-3-b.dtb" "$out/board.dtb"
    fdtput --remove "$out/board.dtb" /soc/serial@7e201000/bluetooth
    fdtput --auto-path --type x "$out/board.dtb" /system linux,revision a02082  # as the firmware does

    mkdir -p "$out"/initrd/{dev,root}
    cp "$root/bin/busybox" "$out/initrd"
    {
        printf '#!/busybox sh\n/busybox mount -t devtmpfs dev /dev\n'
        modprobe --dirname "$root" --set-version "$version" --show-depends --all bcm2835 crc32c_generic ext4 |
            awk '$1 == "insmod" && !seen[$2]++ { print $2 }' | while read -r module; do
            cp "$module" "$out/initrd" && echo "/busybox insmod /${module##*/}"
        done
        echo 'until /busybox mount -t ext4 /dev/mmcblk? /root; do /busybox sleep 1; done'
        echo 'exec /busybox switch_root /root /sbin/init'
    } >"$out/initrd/init"
    chmod +x "$out/initrd/init"
    (cd "$out/initrd" && find . | cpio --quiet -o -H newc) >"$out/initrd.img"
}

mkdir -p "$out"
apt_install arch-test qemu-system-arm device-tree-compiler cpio kmod
install_accessd
add_parts
add_kernel
mke2fs -q -F -t ext4 -d "$root" "$out/card.img" 4G
