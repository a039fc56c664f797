// shmem_global_exit. Each PE keeps a sleeping thread that flushes its output and exits when asked,
// whatever the program is doing. The PE that asks exits last, with the status: launchers kill the
// rest of a job on the first failure, and some turn an abort's status of 0 into one of their own.
#pragma once

#include "runtime/wiring.hpp"

namespace weft::runtime {

class GlobalExit {
public:
  // Call before the fabric starts. The object must last as long as the process.
  explicit GlobalExit(Wiring &wiring);

  // Ends the other PEs, and then this one through exit().
  [[noreturn]] void lead(int status);

  bool has_begun() const { return stage_ != 0; }

  // For a collective that is called after that, and so must not pair with another PE's. An exit
  // handler ends there, and the remaining ones run. Any other thread stops.
  [[noreturn]] static void abandon_caller();

private:
  void on_message(WorldPe from, Bytes message);
  void follow_when_asked();
  bool end_the_others();
  void answer(WorldPe leader, fabric::Pending *delivered);

  static constexpr int no_leader = -1;

  Wiring &wiring_;
  std::atomic<std::uint32_t> &stage_;
  std::atomic<int> remote_leader_ = no_leader;
  std::atomic<int> answers_ = 0;
};

} // namespace weft::runtime
