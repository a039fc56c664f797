// Puts and atomic updates that are being kept from their targets for a few milliseconds.
//
// Whatever could be a flag overtakes those held before it, unless a fence forbids that. Only two
// orders hold: that of a fence, and that of the atomics and signals on one word.
//
// A correct program may wait for a held write, and would crawl if it did so in a loop. So each time
// that a write stays for its whole delay, its call site becomes less likely to be held again.
#pragma once

#include "diagnose/check/pe_filter.hpp"
#include "diagnose/race/transfer.hpp"
#include "rma/context.hpp"

#include <list>
#include <random>
#include <thread>
#include <unordered_map>

namespace weft::diagnose {

// One thread at a time may use it.
class HeldWrites {
public:
  explicit HeldWrites(std::uint64_t seed) : random_(seed) {}

  // Returns what is left of any operation for the caller to perform now. All that must come
  // before that has been delivered. If nothing is left, any `transfer` is announced as it lands.
  std::optional<rma::Operation> admit(rma::Context &context, rma::Operation op, Site site,
                                      const std::shared_ptr<const race::Transfer> &transfer = {});

  // If admit() held the end of a put, its delay begins when the caller has performed the rest.
  void note_rest_performed();

  // Writes to the PEs that `takes_stores` picks are delivered at once.
  void fence(const rma::Context &context, const PeFilter &takes_stores);
  void complete(const rma::Context &context, const PeFilter &is_covered);
  void deliver_fenced();
  void deliver_overdue();

  bool is_empty() const { return held_.empty(); }

private:
  struct Held {
    rma::Context *context;
    rma::Operation op;
    Site site;
    std::uint64_t number; // Writes and fences are numbered together.
    Clock::duration delay = {};
    Clock::time_point due = {};
    std::vector<std::byte> data = {};
    std::uint64_t fence = UINT64_MAX; // The number of the first that follows it.
    bool is_overtaken = false;
    std::shared_ptr<const race::Transfer> transfer = {};
    std::optional<std::thread::id> performs_rest = {}; // While one does, this is never overdue.

    bool must_precede(const Held &later) const;
  };
  using Position = std::list<Held>::iterator;

  struct History {
    unsigned expiries = 0;
    Clock::time_point last_expiry;
  };

  bool overtakes(const Held &write);
  bool chooses_to_hold(const Held &write);
  void hold(Held write);
  void draw_delay(Held &write);
  void deliver_before(const Held &later);
  void deliver(Position write);
  Position release(Position write);
  void note_expiry(Site site);

  std::mt19937_64 random_;
  std::list<Held> held_; // In the order of their calls.
  std::size_t bytes_ = 0;
  std::uint64_t numbered_ = 0;
  std::unordered_map<Site, History> histories_;
};

} // namespace weft::diagnose
