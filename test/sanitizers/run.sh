#!/bin/sh
# What `make sanitize` runs. A sanitizer's report makes its process fail.
set -u

programs=$WEFT_BUILD/test/sanitizers
export TSAN_OPTIONS="suppressions=$WEFT_SOURCE/test/sanitizers/thread.supp"
export UBSAN_OPTIONS=print_stacktrace=1
status=0

# try NAME COMMAND...
try() {
  name=$1 log=$programs/$1.log
  shift
  if "$@" >"$log" 2>&1; then
    echo "PASS: $name"
  else
    # A job goes on after a report of a race, which may then be far from the end of its log.
    grep -m 1 -B 2 -A 150 'WARNING: ThreadSanitizer' "$log" || tail -n 200 "$log"
    echo "FAIL: $name"
    status=1
  fi
}

# job CONFIGURATION FILTER
job() { try "$1" "$WEFT_SOURCE/test/job/launch.sh" "$1" --gtest_filter="$2"; }

# Damaged batches hold misaligned atomics, and are the fuzzer's matter.
try unit+asan "$programs/address/unit" --gtest_filter='-*Cost.*:*NoDamagedBatch*'
for part in start hosts; do
  try "oshrun-$part+asan" env PATH="$programs/address:$PATH" \
    "$PYTHON" "$WEFT_SOURCE/test/features/oshrun/test_$part.py"
done
for sanitizer in asan tsan; do
  job "hosts+$sanitizer-3" '-*Floods*:*/global'
  job "frugal+nic+mixed+$sanitizer-3" 'RandomProgram.*/seed1:Threads.*/heap:Regions.*'
  job "hosts+checked+profiled+$sanitizer-2" 'RandomProgram.*/seed1:Locks.*/heap'
done
exit $status
