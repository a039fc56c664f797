#!/bin/bash
# Usage: prepare.sh SYSROOT
#
# Installs the cross compiler and the emulator if they are missing, and unpacks Debian's arm64
# builds of Weft's dependencies into SYSROOT. apt keeps its state for those beside SYSROOT, so the
# machine gains no dpkg architecture.
set -euo pipefail

sysroot=$(realpath -m "$1")
state=$sysroot.apt
libraries=(libc6-dev libstdc++6 libfabric-dev libpmix-dev libhwloc-dev libjemalloc-dev libfmt-dev
  libdw-dev nlohmann-json3-dev libgtest-dev)

if ! command -v aarch64-linux-gnu-g++ >/dev/null || ! command -v qemu-aarch64 >/dev/null; then
  as_root=sudo
  ((EUID != 0)) || as_root='env'
  "$as_root" apt-get -qq update || true # One broken source need not matter; install will tell.
  # The recommended packages would register the emulator with the kernel.
  "$as_root" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 \
    --no-install-recommends install g++-aarch64-linux-gnu qemu-user
fi
[[ ! -d $sysroot ]] || exit 0

rm -rf "$state"
mkdir -p "$state"/{lists/partial,archives/partial,root}
: >"$state/status"
# The machine's hooks act on its own caches, so they are cleared.
cat >"$state/apt.conf" <<EOF
#clear APT::Architectures;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
APT::Architecture "arm64";
APT::Architectures { "arm64"; };
Dir::State "$state";
Dir::State::status "$state/status";
Dir::Cache "$state";
EOF
apt-get -qq -c "$state/apt.conf" update || true
apt-get -qq -c "$state/apt.conf" --no-install-recommends --download-only install "${libraries[@]}"
for archive in "$state"/archives/*.deb; do
  dpkg-deb --extract "$archive" "$state/root"
done

# An absolute link would lead out of the sysroot.
find "$state/root" -type l -lname '/*' | while read -r link; do
  ln -sfnr "$state/root$(readlink "$link")" "$link"
done
mv "$state/root" "$sysroot" # Last, so that an interrupted run leaves no partial sysroot.
rm -rf "$state"
