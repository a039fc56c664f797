#include "diagnose/check/buffers.hpp"

#include "diagnose/check/checker.hpp"
#include "diagnose/entry.hpp"
#include "memory/executable.hpp"
#include "runtime/runtime.hpp"

#include <mutex>
#include <set>
#include <utility>

namespace weft::diagnose {
namespace {

thread_local bool next_call_may_be_private = false;

struct PrivateSites {
  std::mutex lock;
  std::set<Site> sites;
};
PrivateSites &private_sites() {
  static auto &kept = *new PrivateSites; // Exit handlers may still call collectives.
  return kept;
}

bool may_be_private(Site site) {
  const std::lock_guard guard(private_sites().lock);
  return private_sites().sites.contains(site);
}

bool check_symmetric(Routine routine, const char *name, const void *address) {
  const rma::Paths &paths = runtime::running(routine).wiring.paths;
  if (paths.locate_on(paths.me, address) || memory::executable().holds_constant(address, 1))
    return true;
  if (!may_be_private(Entry::site()))
    warn(routine, fmt::format("{} must be symmetric; use a global or shmem_malloc", name));
  return false;
}

void check_buffer(Routine routine, const char *name, Bytes buffer) {
  if (!buffer.empty() && buffer.data() && check_symmetric(routine, name, buffer.data()))
    modes.checker->objects.check(routine, {name, buffer.data()}, buffer.size());
}

} // namespace

void check_buffers(Routine routine, Bytes dest, Bytes source, bool in_place) {
  check_buffer(routine, "dest", dest);
  check_buffer(routine, "source", source);
  if (overlap(dest, source) && !(in_place && dest.data() == source.data()))
    warn(routine, in_place ? "dest and source must be the same array, or not overlap"
                           : "dest and source must not overlap");
}

void allow_private_buffers() { next_call_may_be_private = true; }

void note_site_of_call(Site site) {
  if (!std::exchange(next_call_may_be_private, false))
    return;
  const std::lock_guard guard(private_sites().lock);
  private_sites().sites.insert(site);
}

// Every routine needs the first element, and Fortran's is the first half of it.
void check_sync_array(Routine routine, const long *sync) {
  int first = 0;
  if (check_symmetric(routine, "pSync", sync))
    std::memcpy(&first, sync, sizeof first);
  if (first != SHMEM_SYNC_VALUE)
    warn(routine, "pSync must be filled with SHMEM_SYNC_VALUE before its first use");
}

void check_work_array(Routine routine, const void *work, std::size_t count, std::size_t size) {
  const std::size_t needed = std::max<std::size_t>(count / 2 + 1, SHMEM_REDUCE_MIN_WRKDATA_SIZE);
  if (check_symmetric(routine, "pWrk", work) &&
      modes.checker->objects.room_at(work) / size < needed)
    warn(routine, "pWrk must have nreduce / 2 + 1 elements, and at least "
                  "SHMEM_REDUCE_MIN_WRKDATA_SIZE");
}

} // namespace weft::diagnose
