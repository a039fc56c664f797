// Turns what the hooks see of the program's own code into accesses and order.
#pragma once

#include "diagnose/race/access.hpp"
#include "diagnose/race/instrumentation.hpp"
#include "rma/paths.hpp"

#include <shared_mutex>

namespace weft::diagnose::race {

class Detector;

// Null unless the program was linked with -fcheck-shmem.
Instrumentation *instrumentation();

class Program final : public ProgramObserver {
public:
  Program(Detector &detector, const rma::Paths &paths);

  // shmem_ptr has returned an address of this neighbour's.
  void note_pointer(WorldPe pe);
  bool has_pointers() const { return has_pointers_; }
  bool is_symmetric(Address address) const;

  bool is_caller_in_library() const override;
  Region region_at(Address address) override;
  bool has_private_buffers() const override;
  Thread &first_thread() override;
  Thread &begin_thread(Key created) override;
  void end_thread(Thread &thread) override;
  Tick tick_of(const Thread &thread) override;
  void record(Thread &thread, Tick since, std::span<Marks> marks) override;
  void record(Thread &thread, Tick since, Instruction instruction, Interval addresses) override;
  void publish(Thread &thread, const void *site, Interval addresses, bool is_atomic) override;
  void observe(Thread &thread, Interval addresses) override;
  void release(Thread &thread, Key key) override;
  void acquire(Thread &thread, Key key) override;
  void retire(Key key) override;
  void forget(Interval addresses) override;
  void finish_reports() override;

private:
  // One segment of a PE's, as this process sees it.
  struct View {
    Interval addresses;
    WorldPe pe;
    std::uint32_t segment;

    memory::Location location_of(Address address) const {
      return {segment, address - addresses.begin};
    }
  };

  std::vector<View> views_of(WorldPe pe) const;
  std::optional<View> neighbours_view_at(Address address);
  void add(Access access, Instruction instruction, Interval addresses);

  Detector &detector_;
  const rma::Paths &paths_;
  const std::vector<View> own_;

  std::atomic<bool> has_pointers_ = false;
  std::shared_mutex lock_;
  std::map<Address, View> neighbours_; // By their ends.
};

} // namespace weft::diagnose::race
