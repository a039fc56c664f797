// Which PEs share a host, and which of them is this PE's partner there.
//
// Every PE maps all of its host's memory, so one batch can carry records for any of them. Each
// sender gives such batches to one partner on each host. Its buffers and connections then grow with
// the hosts, and its batches fill as soon as if each host had one PE.
#pragma once

#include "fabric/records.hpp"

#include <algorithm>

namespace weft::fabric {

class Hosts {
public:
  struct Seat {
    std::uint32_t host;
    Target target;
  };

  // `leaders` has, for each PE, the lowest PE of its host.
  Hosts(WorldPe me, std::span<const WorldPe> leaders) : seats_(leaders.size()) {
    std::vector<std::vector<WorldPe>> members;
    for (int pe = 0; pe < std::ssize(leaders); ++pe) {
      std::size_t host = seats_[number(leaders[pe])].host;
      if (number(leaders[pe]) == pe) {
        host = members.size();
        members.emplace_back();
      }
      seats_[pe] = {static_cast<std::uint32_t>(host), target_at(members[host].size())};
      members[host].push_back(WorldPe(pe));
    }

    // Senders take turns, host by host. Between equal hosts, partners are thus mutual, and share
    // one connection.
    const std::uint32_t own_host = seats_[number(me)].host;
    std::size_t turn = std::ranges::find(members[own_host], me) - members[own_host].begin();
    for (std::uint32_t host = 0; host < own_host; ++host)
      turn += members[host].size();
    for (const std::vector<WorldPe> &pes : members)
      partners_.push_back(pes[turn % pes.size()]);
    const auto &smallest = *std::ranges::min_element(members, {}, std::ranges::size);
    most_strangers_ = leaders.size() - smallest.size() - (members.size() - 1);

    // The usual layout needs no table, which in a large job would miss the cache.
    run_ = members.front().size();
    for (std::uint32_t pe = 0; pe < seats_.size(); ++pe)
      if (seats_[pe].host != pe / run_)
        return;
    seats_ = std::vector<Seat>();
  }

  // Treats each PE as a host of its own.
  explicit Hosts(int job_size) {
    for (int pe = 0; pe < job_size; ++pe)
      partners_.push_back(WorldPe(pe));
  }

  std::size_t count() const { return partners_.size(); }
  // The most PEs that any PE has on other hosts, its partners aside. All PEs get the same answer.
  std::size_t most_strangers() const { return most_strangers_; }
  Seat seat_of(WorldPe pe) const {
    const auto index = static_cast<std::uint32_t>(pe);
    if (!seats_.empty())
      return seats_[index];
    return {index / run_, run_ == 1 ? Target::receiver : target_at(index % run_)};
  }
  WorldPe partner_on(std::uint32_t host) const { return partners_[host]; }
  WorldPe partner_for(WorldPe pe) const { return partner_on(seat_of(pe).host); }

private:
  std::vector<Seat> seats_; // Empty if each host has a run of so many PEs:
  std::uint32_t run_ = 1;
  std::vector<WorldPe> partners_;
  std::size_t most_strangers_ = 0;
};

} // namespace weft::fabric
