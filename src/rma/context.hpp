// A context routes each operation to a path, and orders and completes them.
//
// The entry points first try shortcut(). All else is out of line behind that one failed test:
// other hosts, constants, bad arguments, and calls before init or under an observer, which find
// the table empty.
#pragma once

#include "base/error.hpp"
#include "rma/bad_address.hpp"
#include "rma/members.hpp"
#include "rma/operation.hpp"
#include "rma/paths.hpp"

namespace weft::rma {

class Context {
public:
  explicit constexpr Context(const char *why_closed = nullptr) : why_closed_(why_closed) {}

  // `table` has the members' bases, and must outlive the context, as `paths` must.
  void open(const Paths &paths, const Members &members, std::span<const memory::Bases> table,
            Ownership ownership = Ownership::shared);

  // Makes every later use an error that gives this reason. It completes nothing.
  void close(const char *why);

  // The same in a forked child, where the fabric is not to be touched.
  void disown(const char *why);

  const Members &members() const { return members_; }
  bool is_open() const { return paths_; }
  const char *why_closed() const { return why_closed_; }

  [[gnu::always_inline]] std::byte *shortcut(const memory::Segments &segments, const void *address,
                                             std::size_t bytes, int pe) const {
    if (static_cast<unsigned>(pe) >= reach_) [[unlikely]]
      return nullptr;
    return segments.translate(address, bytes, table_[static_cast<unsigned>(pe)]);
  }

  // For atomics, which in one mode may not use the CPU even where the memory is mapped.
  [[gnu::always_inline]] std::byte *atomic_shortcut(const memory::Segments &segments,
                                                    const void *address, std::size_t bytes,
                                                    int pe) const {
    if (static_cast<unsigned>(pe) >= atomic_reach_) [[unlikely]]
      return nullptr;
    return segments.translate(address, bytes, table_[static_cast<unsigned>(pe)]);
  }

  // The same as shortcut(), for an operation that may instead join a batch. See
  // Segments::translate().
  [[gnu::always_inline]] void route(const memory::Segments &segments, const void *address,
                                    std::size_t bytes, int pe, bool is_atomic, auto mapped,
                                    auto unmapped, auto otherwise) const {
    if (static_cast<unsigned>(pe) >= (is_atomic ? atomic_reach_ : reach_)) [[unlikely]]
      return otherwise();
    segments.translate(address, bytes, table_[static_cast<unsigned>(pe)], mapped, unmapped,
                       otherwise);
  }

  // For what route() found unmapped: gives `append` the channel and the place, and returns whether
  // it took the operation. A neighbour that is not yet mapped has no batch to take it.
  [[gnu::always_inline]] bool try_batch(memory::Location location, int pe, auto append) {
    return batches_ && (location.segment == memory::heap_segment || paths_->is_one_executable) &&
           append(*channel_, fabric::Place{members_[pe], location});
  }

  // What the two shortcuts read, for programs that have them compiled in.
  const memory::Bases *table() const { return table_; }
  unsigned reach() const { return reach_; }
  unsigned atomic_reach() const { return atomic_reach_; }

  void put(Routine routine, void *dest, const void *source, std::size_t bytes, int pe,
           Completion completion);
  void get(Routine routine, void *dest, const void *source, std::size_t bytes, int pe,
           Completion completion);
  void put_strided(Routine routine, void *dest, const void *source, const Strides &strides, int pe);
  void get_strided(Routine routine, void *dest, const void *source, const Strides &strides, int pe);
  void atomic(Routine routine, Argument word, const Atomic &atomic, void *fetched, int pe,
              Completion completion = Completion::blocking);
  void put_signal(Routine routine, void *dest, const void *source, std::size_t bytes,
                  const std::uint64_t *signal, const Atomic &update, int pe, Completion completion);

  void perform(const Operation &op);

  // A message to another host, which arrives before this context's next operation there.
  void send_ahead(WorldPe pe, Bytes head, Bytes body) { channel_->send_ahead(pe, head, body); }

  // Fails as perform() would, if an argument is bad.
  Path path_of(const Operation &op) const;

  // Whether fence and quiet need only the processor's instructions.
  bool is_all_mapped() const { return all_mapped_; }

  // See Channel.
  bool keeps_order(std::size_t block) const { return !channel_ || channel_->keeps_order(block); }

  void fence(Routine routine) {
    if (!all_mapped_) [[unlikely]]
      fence_elsewhere(routine);
    // Stores stay in order, which is all that a fence promises. On x86 this costs nothing.
    std::atomic_thread_fence(std::memory_order_acq_rel);
  }

  // No `pes` stands for all.
  void quiet(Routine routine, std::span<const int> pes = {}) {
    if (!all_mapped_) [[unlikely]]
      quiet_elsewhere(routine, pes);
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  // Leaves this PE's stores to the barrier's own release.
  void quiet_for_barrier(Routine routine) {
    if (!all_mapped_) [[unlikely]]
      quiet_elsewhere(routine, {});
  }

  // The same for a request, on a fiber. Any observer must have seen a quiet when the request began.
  void quiet_in_background() {
    if (channel_)
      channel_->quiet();
  }

  // A quiet that does not wait: it is over when these are done.
  std::vector<Tracker> start_quiet() {
    return channel_ ? channel_->track_all() : std::vector<Tracker>();
  }

  // Returns when the sources of all non-blocking puts may be reused.
  void complete_locally(Routine routine);

  void ask_for_batches(Routine routine, bool wanted);

  void check_open(Routine routine) const;
  void check_pe(Routine routine, int pe) const {
    if (pe < 0 || pe >= members_.size()) [[unlikely]] // A closed context has no members.
      fail_no_such_pe(routine, pe);
  }

private:
  enum class Access { read, write };

  // In mapped memory, or else at a place on the fabric.
  struct Target {
    std::byte *mapped;
    fabric::Place place;
    bool is_constant = false;
  };

  [[noreturn]] void fail_no_such_pe(Routine routine, int pe) const;
  [[gnu::always_inline]] inline Target resolve(Routine routine, Argument argument,
                                               std::size_t bytes, int pe, Access access) const;
  Target resolve_outside_segments(Routine routine, Argument argument, std::size_t bytes, WorldPe pe,
                                  Access access) const;
  Target resolve_data(const Operation &op) const;
  void perform_tracked(const Operation &op, Tracker &tracker);
  void perform_notified(const Operation &op);
  Target resolve_strided(Routine routine, Argument argument, const Strides &strides,
                         std::ptrdiff_t stride, int pe, Access access) const;
  void half_word_atomic(Routine routine, Argument half, const Atomic &update, void *fetched,
                        int pe);
  bool is_for_cpu(const Target &word) const {
    return word.mapped && (!nic_does_atomics_ || word.is_constant);
  }
  void fence_elsewhere(Routine routine);
  void quiet_elsewhere(Routine routine, std::span<const int> pes);

  const memory::Bases *table_ = nullptr;
  unsigned reach_ = 0;
  unsigned atomic_reach_ = 0;
  bool all_mapped_ = false;
  bool nic_does_atomics_ = false;
  bool batches_ = false; // And only for PEs that are not neighbours.

  const Paths *paths_ = nullptr;
  const char *why_closed_;
  Members members_;
  Channel *channel_ = nullptr;
};

} // namespace weft::rma
