// Work that only the image which owns some data can do: following a component's pointer, or running
// a function of gfortran's on a coarray. The owner does it in a handler of active messages,
// whatever its program is doing.
//
//   this image                                    the owner
//     | post, post, ...                              |
//     | -- a full batch of errands ----------------> |  runs them in order
//     | <------------------------------- answer ---- |  with the first failure, if any
//     | post, ask                                    |
//     | -- the batch, with the question last ------> |
//     | <------------------- answer, and result ---- |
//
// The bulk of a batch or of an answer follows it by rendezvous. A handler cannot wait for that, so
// the owner then does its part on a fiber.
//
// A posted errand may wait for its batch to fill until the segment ends. Fortran lets no other
// image depend on it before then. Any thread may call anything here.
#pragma once

#include "coarrays/image.hpp"
#include "coarrays/parcel.hpp"

namespace weft::coarrays {

// What the owner runs for each kind of errand. They may throw, but must not wait.
enum class Errand {
  assign_component,
  read_component,
  test_component,
  locate_component,
  read_memory,
  run_accessor
};
void assign_component(Reader &errand, Writer &result);
void read_component(Reader &errand, Writer &result);
void test_component(Reader &errand, Writer &result);
void locate_component(Reader &errand, Writer &result);
void read_memory(Reader &errand, Writer &result);
void run_accessor(Reader &errand, Writer &result);

namespace errands {

void open();

// These throw if this errand or an earlier one has failed. `write` adds the errand's fields.
using Write = std::function<void(Writer &)>;
void post(Routine routine, WorldPe owner, Errand kind, const Write &write);
Parcel ask(Routine routine, WorldPe owner, Errand kind, const Write &write);
void complete_slowly(Routine routine);

// An errand may touch the same bytes as a put or get, and the two keep no order. So each kind of
// access completes any of the other kind first. Relaxed: the program orders its own threads.
[[gnu::visibility("hidden")]] extern constinit std::atomic<bool> are_pending;
inline void complete(Routine routine) {
  if (are_pending.load(std::memory_order_relaxed)) [[unlikely]]
    complete_slowly(routine);
}

} // namespace errands

// Afterwards, all that this image has written is in memory.
inline void end_segment(Routine routine) {
  errands::complete(routine);
  images->complete(routine);
}

// Ends the segment, and waits for the team's other images. Returns false if one has stopped.
inline bool synchronise(Routine routine, const Team &team) {
  errands::complete(routine);
  return images->barrier(routine, team.handle);
}

} // namespace weft::coarrays
