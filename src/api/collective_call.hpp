// One collective call on a team or an active set: its arguments are checked here.
// Buffers need not be symmetric, though large ones move faster if they are.
#pragma once

#include "collectives/algorithms.hpp"
#include "diagnose/events.hpp"

namespace weft::api {

struct Elements {
  std::size_t count;
  std::size_t size;

  std::size_t bytes() const { return saturating_product(count, size); }
};

// Fails for SHMEM_TEAM_INVALID.
const runtime::Team &member_of(Routine routine, shmem_team_t team);

class CollectiveCall {
public:
  CollectiveCall(Routine routine, shmem_team_t team);
  // For a request. `started` is for checking mode, and may be null.
  CollectiveCall(Routine routine, const runtime::Team &team, diagnose::Started *started);
  CollectiveCall(Routine routine, int start, int log_stride, int size, const long *sync);

  enum class Root { keeps_dest, gets_copy };

  void sync();
  void barrier();
  void broadcast(void *dest, const void *source, Elements elements, int root, Root rule);
  void collect(void *dest, const void *source, std::size_t bytes);
  void fcollect(void *dest, const void *source, Elements elements);
  void alltoall(void *dest, const void *source, Elements per_pe);
  void alltoall_strided(void *dest, const void *source, Strides per_pe);
  void reduce(void *dest, const void *source, std::size_t count, const p2p::Reduction &reduction);
  void reduce_scatter(void *dest, const void *source, std::size_t count,
                      const p2p::Reduction &reduction);
  void scan(void *dest, const void *source, std::size_t count, const p2p::Reduction &reduction,
            collectives::Prefix prefix);

  // For collectives that check their own arguments.
  runtime::Call &group() { return call_; }
  void check_range(const char *name, const void *address, std::size_t bytes) const;

private:
  // Under checking, compares the call with the other PEs'. The text gives what must be equal.
  template <class... Args>
  void compare(FormatString<Args...> format, Args &&...arguments);

  // The buffers, once they have been checked. `in_place` says whether they may be one.
  // `meeting` has whatever else checking mode must know of the call.
  std::pair<MutableBytes, Bytes> buffers(void *dest, std::size_t dest_bytes, const void *source,
                                         std::size_t source_bytes, bool in_place,
                                         const diagnose::Meeting &meeting = plain_meeting);

  static constexpr diagnose::Meeting plain_meeting{};

  runtime::Call call_;
  diagnose::Started *started_ = nullptr;
};

} // namespace weft::api
