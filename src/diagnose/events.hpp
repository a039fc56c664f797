// All that the entry points tell checking mode. They say what the program does, and know nothing of
// what is checked. Call these only if is_checked(), on the thread that called the routine.
#pragma once

#include "diagnose/entry.hpp"
#include "runtime/runtime.hpp"

namespace weft::diagnose {

enum class Use { read, write };

// `count` blocks of the program's memory, whose starts are `stride` bytes apart.
struct Buffer {
  Buffer(Bytes bytes) : first(bytes) {}
  Buffer(Bytes first, std::size_t count, std::ptrdiff_t stride)
      : first(first), count(count), stride(stride) {}

  Bytes first;
  std::size_t count = 1;
  std::ptrdiff_t stride = 0;
};

// A collective's memory on this PE, and whether the others wait for this PE.
struct Meeting {
  Bytes dest = {};
  Bytes source = {};
  std::optional<Strides> strides = {}; // If given, only these parts of the two are touched.
  bool is_awaited = true;
  bool is_sync = false;
  std::span<const MutableBytes> dests = {}; // For blocks that lie anywhere.
  std::span<const Bytes> sources = {};
};

struct Started; // What is known of a request whose collective runs on a fiber.

// Collective, and for any job. Ends the job, showing each side, unless all PEs are in the same
// routine with the same `arguments`. Routines that may stand for each other give one `family`.
void check_same_call(runtime::Call &call, std::string_view arguments = {},
                     std::string_view family = {});

namespace program {

// Arguments. Words are what is read or changed atomically.
void passes(const weft_context &context, const rma::Operation &op);
void passes_buffer(Routine routine, rma::Argument buffer, std::size_t size);
void passes_words(Routine routine, rma::Argument words, std::size_t size, std::size_t count);
void passes_collective_buffers(Routine routine, Bytes dest, Bytes source, bool may_be_one);
void passes_sync_array(Routine routine, const long *sync);
void passes_work_array(Routine routine, const void *work, std::size_t count, std::size_t size);
void will_pass_private_buffers();
// The bytes from an address to the end of its object, or any_size if that is not known.
std::size_t room_at(const void *address);

// Memory. A request uses its buffer until the program learns that it is complete.
void uses(Routine routine, Use use, const Buffer &buffer);
void uses(runtime::Request &request, Use use, const Buffer &buffer);
// The buffer is private memory of `owner`, which makes the access on this PE's behalf.
void uses(Routine routine, Use use, const Buffer &buffer, WorldPe owner);
void has_seen(const volatile void *variable, std::size_t size); // It has met its condition.
void gets_pointer_into(WorldPe pe);
// Performs the puts of one scatter.
class Scatter {
public:
  void put(weft_context &context, const rma::Operation &op);

private:
  std::map<std::pair<const void *, int>, Bytes> values_;
};

// The heap. A size of 0 frees, and `before` is null for a new block.
void allocates(runtime::Call &world, std::size_t size, std::size_t alignment, bool is_zeroed);
void resizes(runtime::Call &world, void *block, std::size_t size);
void has_allocated(Routine routine, void *before, void *after, std::size_t size);

// Order. The first performs the fence.
void fences(Routine routine, weft_context &context);
void quiets(Routine routine, const weft_context &context);
// For a request whose operations a quiet would complete. No `pes` stands for all.
void tests_request(Routine routine, rma::Context &context, std::span<const int> pes);
void takes_lock(Routine routine, const volatile void *lock, std::size_t size);
void has_taken_lock(WorldPe home, const volatile void *lock, std::size_t size);
void clears_lock(Routine routine, WorldPe home, const volatile void *lock, std::size_t size);

// Collectives. Both may be on a fiber, for a request that `started` stands for.
void meets(runtime::Call &call, const Meeting &meeting = {}, Started *started = nullptr);
void syncs(runtime::Call &call, Started *started);
std::shared_ptr<Started> starts_collective(runtime::Request &request);

// Messages, notices, remote calls and triggers.
void sends(Routine routine, WorldPe to, std::uint64_t tag);
void has_received(WorldPe from, std::uint64_t tag);
void starts_receiving(runtime::Request &request, const p2p::StartedReceive &receive);
// This one is for the profile too. It may replace both, and returns words for the handler's origin.
std::string registers_handler(shmemx_handler_t &handler, void *&argument);
void has_run_all_calls();
void arms(runtime::Request &request, rma::Triggered &triggered);

// Teams, contexts and the job.
void has_made(runtime::Team &team);
void destroys(Routine routine, shmem_team_t team);
void destroys(Routine routine, weft_context &context);
void finalizes(Routine routine);

} // namespace program
} // namespace weft::diagnose
