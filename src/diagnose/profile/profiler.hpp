// Profiling mode: each thread records for itself, and PE 0 gathers and writes all at the end.
#pragma once

#include "base/settings.hpp"
#include "diagnose/profile/files.hpp"
#include "diagnose/profile/recorder.hpp"
#include "diagnose/side_channel.hpp"
#include "runtime/call.hpp"

#include <mutex>

namespace weft::diagnose {

class Profiler {
public:
  // Collective. It throws on PE 0 if a file could not be written.
  Profiler(runtime::Call &&world, const Settings &settings, SideChannel &channel);

  // For shmem_pcontrol, which may come before there is a profiler.
  static void switch_recording(bool on);

  // The clock runs from each init to the publish() that follows, while recording is on.
  void start_clock();

  void begin(Call &call);
  void count(Call &call, std::size_t bytes, WorldPe target, rma::Path path);
  void count(Call &call, const rma::Operation &op, WorldPe target, rma::Path path);
  void end(const Call &call);
  void count_handler(Site registered, std::size_t bytes, Clock::duration time);

  // Collective. The files cover all that has been recorded since the first init.
  void publish(runtime::Call &&world);

  // For a job that is about to be cut short. Any one PE may call it, and it returns when the files
  // are written, or at the limit. A PE that does not answer soon is left out.
  void publish_early(Clock::duration limit);

private:
  Recorder &own_recorder();
  PeTally tally(std::vector<Slice> &slices);
  Packet pack_part();
  void write_parts();

  SideChannel &channel_;
  const WorldPe me_;
  const int pes_;
  const bool keeps_timeline_;
  std::optional<ProfileFiles> files_; // PE 0's.
  Clock::time_point written_early_{};
  Clock::time_point origin_; // Of the timeline.
  Clock::time_point start_;  // Of the intervals.
  std::atomic<std::int64_t> room_for_slices_;

  std::mutex lock_;
  std::deque<Recorder> recorders_;
  std::vector<Recorder *> unused_; // Of threads that have ended.
  pthread_key_t owner_key_{};
};

} // namespace weft::diagnose
