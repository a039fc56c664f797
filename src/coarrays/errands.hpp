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
// A posted errand may wait for its batch to fill until the segment ends. Fortran lets no other
// image depend on it before then. Any thread may call anything here.
#pragma once

#include "coarrays/image.hpp"
#include "coarrays/section.hpp"

namespace weft::coarrays {

// These two write and read the fields of an errand or a result. Each field is aligned for any type.
class Writer {
public:
  explicit Writer(Buffer &buffer) : buffer_(buffer) {}

  std::byte *extend(std::size_t size);
  void add(Bytes bytes) { std::ranges::copy(bytes, extend(bytes.size())); }

private:
  Buffer &buffer_;
};

class Reader {
public:
  explicit Reader(Bytes bytes) : all_(bytes) {}

  bool is_done() const { return end_of_last_ == all_.size(); }
  Bytes next();
  template <class T>
  const T &next() {
    return *reinterpret_cast<const T *>(next().data());
  }
  template <class T>
  std::span<const T> next_array() {
    const Bytes bytes = next();
    return {reinterpret_cast<const T *>(bytes.data()), bytes.size() / sizeof(T)};
  }

private:
  Bytes all_;
  std::size_t end_of_last_ = 0;
};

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
Buffer ask(Routine routine, WorldPe owner, Errand kind, const Write &write);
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
