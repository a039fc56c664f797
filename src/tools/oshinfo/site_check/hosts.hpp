// The job's hosts, and which PE tests against which.
//
// The nth PEs of all hosts form a ring, and each targets the next. So every host both sends and
// receives, and every PE has exactly one origin. A PE with no counterpart on another host targets
// itself. If the job has one host, all its PEs form one ring.
#pragma once

#include <string>
#include <vector>

namespace weft::site {

class Hosts {
public:
  // Collective, as are names_where() and say_once().
  explicit Hosts(bool is_virtual);

  int count() const { return count_; }
  int index() const { return index_; }
  const std::string &name() const { return name_; }
  bool is_leader() const { return is_leader_; } // The first PE of its host.

  int target() const { return target_; }
  int origin() const { return origin_; }

  // The hosts that have a PE on which the condition holds: "a, b, c and 7 more".
  std::string names_where(bool condition) const;

  // Prints each distinct line of any PE once, after the names of the hosts that have it. Returns
  // how many it printed, which is limited.
  int say_once(std::string_view prefix, std::vector<std::string> lines) const;

private:
  bool is_leader_;
  int count_;
  int index_;
  std::string name_;
  int target_;
  int origin_;
};

} // namespace weft::site
