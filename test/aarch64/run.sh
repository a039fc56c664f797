#!/bin/sh
# What `make aarch64` runs. The emulator keeps the host's memory ordering, so these tests cannot
# find a missing barrier.
set -u

here=$WEFT_BUILD/test/aarch64
programs=$here/build/emulated
export WEFT_TEST_TIMEOUT=240
status=0

# wrap PROGRAM FILE: a script that emulates the program, since the kernel cannot run it.
wrap() {
  mkdir -p "${2%/*}"
  printf '#!/bin/sh\nexec qemu-aarch64 "%s" "$@"\n' "$programs/$1" >"$2"
  chmod +x "$2"
}

# machine PROCESSOR PAGE-KIB: what the tests that follow run on. The emulator looks for a file under
# its root before it takes the host's.
machine() {
  machine=$1-$2k root=$programs/$1-$2k page=$(($2 * 1024))
  export QEMU_CPU="$1" QEMU_PAGESIZE="$page" QEMU_LD_PREFIX="$root"
  rm -rf "$root"
  mkdir -p "$root/sys/kernel/mm/transparent_hugepage" "$root/proc/self"
  ln -s "$here/sysroot/lib" "$here/sysroot/usr" "$root"
  echo $((page * page / 8)) >"$root/sys/kernel/mm/transparent_hugepage/hpage_pmd_size"
  # The host's pagemap counts in its own pages.
  [ "$page" = "$(getconf PAGESIZE)" ] || : >"$root/proc/self/pagemap"
  wrap oshrun "$root/bin/oshrun"
  wrap suite "$root/test/job/suite"
}

# try NAME COMMAND...
try() {
  name="$1 on $machine" log=$programs/$machine-$1.log
  shift
  if timeout --kill-after 5 $((WEFT_TEST_TIMEOUT + 20)) "$@" >"$log" 2>&1; then
    echo "PASS: $name"
  else
    tail -n 200 "$log"
    echo "FAIL: $name"
    status=1
  fi
}

# unit FILTER
unit() { try unit qemu-aarch64 "$programs/unit" --gtest_filter="$1"; }

# job CONFIGURATION FILTER
job() { try "$1" env WEFT_BUILD="$root" "$WEFT_SOURCE/test/job/launch.sh" "$1" --gtest_filter="$2"; }

# The emulator lacks process_vm_readv, by which regions reach a neighbour. Its mincore counts in the
# host's pages, so the tests of untouched memory need 4 KiB, as does its SVE, which the A64FX has.
sizes='SystemSizes.*:HeapSize.*:Arena*:Mailbox*:Duplex*'
memory='Allocation.*:Globals.*:TeamMemory.*:Collectives.Sizes*/heap:RandomProgram.*/seed1'

machine neoverse-n1 64
unit '-*Cost.*' # Those count the messages of thousands of ranks, which is too slow here.
job memory-3 '-Regions.*:*Untouched'

machine cortex-a72 16
unit "$sizes"
job memory-2 "$memory-*Untouched"

machine a64fx 4 # Its cache line is 256 bytes.
unit "$sizes"
job memory-2 "$memory"
job tcp-2 'Regions.*:RandomProgram.*/seed1'
exit $status
