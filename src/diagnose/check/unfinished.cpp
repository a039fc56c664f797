#include "diagnose/check/unfinished.hpp"

#include "diagnose/check/checker.hpp"
#include "diagnose/entry.hpp"
#include "diagnose/race/detector.hpp"
#include "memory/mapping.hpp"

#include <sys/mman.h>

namespace weft::diagnose {
namespace {

std::size_t hash_of(Bytes bytes) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char *>(bytes.data()), bytes.size()});
}

// Freeing a large buffer unmaps it. For a small one the system call would cost too much.
bool has_been_unmapped(Bytes bytes) {
  const auto start = reinterpret_cast<std::uintptr_t>(bytes.data());
  const std::uintptr_t page = round_down(start, memory::page_size());
  return bytes.size() >= 4_KiB &&
         msync(reinterpret_cast<void *>(page), start - page + bytes.size(), MS_ASYNC) != 0;
}

// Passes on, and removes, the entries for some PEs.
void finish(auto &entries, const PeFilter &is_covered, auto action) {
  std::erase_if(entries, [&](const auto &entry) {
    const bool is_due = is_covered(entry.pe);
    if (is_due)
      action(entry);
    return is_due;
  });
}

void add_bounded(auto &entries, std::size_t most, const auto &entry, auto finish_early) {
  entries.push_back(entry);
  if (entries.size() > most) {
    finish_early(entries.front());
    entries.pop_front();
  }
}

} // namespace

void Unfinished::Source::check(Routine completer) const {
  if (!has_been_unmapped(bytes) && hash_of(bytes) == hash)
    return;
  // Without clocks, there is no telling whether the signal has been answered.
  if (modes.races ? modes.races->threads.does_any_know_complete(stamp) : has_signal)
    return warn_at(site, routine,
                   "its source was reused before a quiet; only a quiet is sure to free it, even "
                   "once the data has been delivered");
  if (modes.races)
    modes.races->finish_reports();
  fail(completer,
       "the source of {}{} has changed or been freed before this call completed it; "
       "leave it alone until after shmem_quiet, or use the blocking put",
       routine, at(site));
}

void Unfinished::add_source(const rma::Operation &put, Site site, const race::Stamp &stamp) {
  const Bytes bytes(static_cast<const std::byte *>(put.source), put.bytes());
  add_bounded(sources_, most,
              Source{put.routine, site, put.pe, bytes, hash_of(bytes), put.has_word(), stamp},
              [&](const Source &oldest) { oldest.check(put.routine); });
}

void Unfinished::add_get(rma::Context &context, const rma::Operation &get) {
  add_bounded(gets_, most, get, [&](const rma::Operation &oldest) { context.perform(oldest); });
}

void Unfinished::add_result(const rma::Operation &atomic, std::uint64_t fetched) {
  add_bounded(results_, most, Result{atomic.dest, atomic.pe, atomic.bytes(), fetched},
              std::mem_fn(&Result::store));
}

void Unfinished::check_sources(Routine routine, const PeFilter &is_covered) {
  finish(sources_, is_covered, [&](const Source &source) { source.check(routine); });
}

void Unfinished::finish_reads(rma::Context &context, const PeFilter &is_covered) {
  finish(gets_, is_covered, [&](const rma::Operation &get) { context.perform(get); });
  finish(results_, is_covered, std::mem_fn(&Result::store));
}

} // namespace weft::diagnose
