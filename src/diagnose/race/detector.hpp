// The race detector: what each routine of the library accesses, and what order it gives.
#pragma once

#include "diagnose/events.hpp"
#include "diagnose/race/program.hpp"
#include "diagnose/race/reports.hpp"
#include "diagnose/race/shadow.hpp"

// A request's work, from its start until the program learns that it is complete.
struct weft::diagnose::Started {
  race::Access access;
  race::VectorClock learnt = {};
};

namespace weft::diagnose::race {

// Unless they say otherwise, these are called on the thread that called the routine.
class Detector {
public:
  Detector(const rma::Paths &paths, const Settings &settings, SideChannel &channel,
           Findings &findings, const Objects &objects, const rma::Context &default_context);

  // At each outermost init, and collectively at the last finalize.
  void open();
  void close(runtime::Call &world);
  // Prints the races that any PE has found, as far as that can be done soon.
  void finish_reports();
  // For the watch thread of a job that hangs. Prints the races among all that this PE has done.
  void report_before_kill(Clock::duration limit);

  // The calling thread, with all that it has done so far on record. The second assumes nothing of
  // what the program may have polled.
  Thread &caller();
  Thread &caller_before_reading();
  Access step(Routine routine, Step step = {});

  void fence(const rma::Context &context);
  void quiet(const rma::Context &context, std::span<const int> pes);

  // After a wait or test has found its condition true.
  void observe(const volatile void *variable, std::size_t size);

  // The first comes after the quiet that clears a lock, and the second after taking one.
  void before_unlock(Routine routine, rma::Context &context, WorldPe home,
                     const volatile void *lock);
  void after_lock(WorldPe home, const volatile void *lock);

  // For messages and remote calls.
  void before_sending(Routine routine, WorldPe to, std::uint64_t tag);
  void after_receiving(WorldPe from, std::uint64_t tag);
  static Key key_of_mail(WorldPe from, std::uint64_t tag) { return derive_tag(tag, number(from)); }

  // Collective. A request's collective gives `started`, and may be on a fiber.
  void meet(runtime::Call &call, const Meeting &meeting = {}, Started *started = nullptr);

  // For a buffer that is in use until the call returns, or until its request is complete.
  void touch(Routine routine, Use use, const Extent &buffer);
  void touch_private(Routine routine, Use use, WorldPe pe, const Extent &extent);
  void touch_until(runtime::Request &request, Use use, const Extent &buffer);
  // The thread that completes the request will learn what the result has by then.
  std::shared_ptr<Started> follow(runtime::Request &request, Step step = {});

  // The pieces from which the above are made.
  void add_buffer(Access access, Use use, const Extent &buffer);
  void release(Access step, memory::Location location, rma::Context *ahead_of = nullptr);
  void acquire(Thread &thread, WorldPe pe, memory::Location location, std::size_t size = 1);
  void acquire(Thread &thread, Interval own_addresses);
  bool has_private_buffers() const { return contexts_with_private_buffers_ != 0; }

  const rma::Paths &paths;
  Threads threads;
  Reports reports;
  Shadow shadow;
  Program program;

private:
  static std::uint64_t bit_of(ContextId context) {
    return std::uint64_t{1} << std::min(+context, 63);
  }

  SideChannel &channel_;
  const int pes_;
  std::atomic<std::uint64_t> contexts_with_private_buffers_ = 0;
};

inline Extent extent_of(Bytes bytes) {
  return {reinterpret_cast<Address>(bytes.data()), bytes.size()};
}

} // namespace weft::diagnose::race
