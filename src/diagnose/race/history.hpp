// The accesses that have been made to this PE's memory, by page. Each new one is compared with
// those that it overlaps.
//
// Two things bound its memory. A page keeps only the latest few accesses of each kind apart, and
// merges the rest into one that counts as early when it must precede, and as late when it must
// follow. And pages that have not been used for longest are dropped. Both can only hide a race.
#pragma once

#include "diagnose/race/access.hpp"
#include "diagnose/race/byte_set.hpp"

#include <functional>
#include <map>
#include <mutex>

namespace weft::diagnose::race {

// `count` blocks, whose starts are `stride` bytes apart.
struct Extent {
  Address start;
  std::size_t block;
  std::size_t count = 1;
  std::ptrdiff_t stride = 0;
};

// Any thread may call anything here.
class History {
public:
  // It is called under the lock, with the addresses that the two have in common on one page.
  using OnRace = std::function<void(const Access &, const Access &, Interval)>;

  explicit History(OnRace on_race, std::size_t budget = 64_MiB)
      : on_race_(std::move(on_race)), budget_(budget) {}

  void add(const Access &access, const Extent &extent);
  void add(const Access &access, Address page, ByteSet bytes);

  // Adds to a clock what the releases of these bytes tell.
  void learn_releases(Interval addresses, VectorClock &clock);

  // For memory that is given a new use.
  void forget(Interval addresses);
  void clear();

private:
  struct Record {
    Access access;
    ByteSet bytes;
  };
  using Page = std::vector<Record>;
  using Pages = std::map<Address, Page>;

  void insert(const Access &access, Address page, ByteSet bytes);
  Page &take_page(Address page);
  void drop_older_pages();

  const OnRace on_race_;
  const std::size_t budget_;

  std::mutex lock_;
  Pages newer_; // A page is in one of the two, and moves to this one when it is used.
  Pages older_;
  std::ptrdiff_t newer_bytes_ = 0;
  VectorClock dropped_releases_; // Every reader learns these, since any may have seen them.
};

} // namespace weft::diagnose::race
