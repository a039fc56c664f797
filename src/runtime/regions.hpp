// Private buffers that other PEs may read and write, given a descriptor.
//
// A neighbour goes through the kernel, and another host through the fabric. Each live region has a
// random stamp in a table of its owner's, which is read first, so a stale descriptor is an error
// and not a write to memory that has another use by now.
#pragma once

#include "rma/operation.hpp"
#include "rma/paths.hpp"

#include <weft/extensions.h>

#include <mutex>

namespace weft::runtime {

class Regions {
public:
  explicit Regions(const rma::Paths &paths) : paths_(paths) {}

  // Throws if there are too many, or the fabric refuses.
  shmemx_region_t add(MutableBytes buffer);
  void remove(Routine routine, const shmemx_region_t &region);
  void clear();

  // Each is complete on return, and tells whose memory it reached and how.
  using Route = std::pair<WorldPe, rma::Path>;
  Route put(Routine routine, const shmemx_region_t &region, std::size_t offset, Bytes source);
  Route get(Routine routine, MutableBytes dest, const shmemx_region_t &region, std::size_t offset);

private:
  static constexpr std::size_t most = 16384;

  struct Descriptor;
  struct Area {
    std::byte *address;
    fabric::Window window;
  };
  enum class Way { read, write };

  Descriptor unpack(Routine routine, const shmemx_region_t &region) const;
  Route access(Routine routine, Way way, const shmemx_region_t &region, std::size_t offset,
               MutableBytes local);
  void move(Routine routine, Way way, const Descriptor &owner, const Area &area, std::size_t offset,
            MutableBytes local);
  Area expose(MutableBytes buffer) const;
  void admit_neighbours();
  void release(std::size_t slot);

  const rma::Paths &paths_;
  std::once_flag has_channel_;
  rma::Channel *channel_ = nullptr;

  std::mutex lock_;
  std::vector<std::uint64_t> stamps_; // Made by the first add(). Zero marks a free slot.
  Area table_{};
  std::vector<std::size_t> free_slots_;
  std::map<std::size_t, Bytes> live_;
  bool admits_neighbours_ = false;
};

} // namespace weft::runtime
