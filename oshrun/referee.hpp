// The rules by which a job ends. They decide, and leave the acting to the caller.
//
// The first event that ends the job gives it its status and its one message.
#pragma once

#include "base/launcher_notice.hpp"
#include "deadline.hpp"

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace weft::oshrun {

class Referee {
public:
  using Announce = std::function<void(std::string_view)>;

  Referee(int pes, Announce announce);

  // All of a PE's notices must come before its exit.
  void on_notice(const LauncherNotice &notice);
  void on_exit(int pe, int wait_status);

  // Gives the PEs this long at most to end by themselves. An empty reason is not announced.
  void end_job(int status, std::string_view reason, Clock::duration grace);

  // The PEs whose time is up. Each is returned once.
  std::vector<int> take_overdue();
  Deadline next_deadline() const;

  // For each PE, where it is, or nothing if only the PE can tell.
  std::vector<std::string> whereabouts() const;

  bool ending() const { return ending_; }
  int status() const { return status_; }

private:
  struct Pe {
    int joins = 0;
    bool needed = true; // Others may wait for it: it has not left since it started or last joined.
    bool called_global_exit = false;
    bool ended = false;
    Deadline kill_at = never;
  };

  void on_global_exit(int pe, int status);
  void on_failure(int pe, int status, std::string_view how);
  void check_for_absentees();

  std::vector<Pe> pes_;
  Announce announce_;
  int most_joins_ = 0;
  int status_ = 0;
  bool ending_ = false;
  bool exiting_globally_ = false;
};

// How long the others outlive a failure: enough to print why they are failing too.
inline constexpr std::chrono::milliseconds failure_grace{500};

} // namespace weft::oshrun
