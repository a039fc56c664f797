// Where each PE has its own segments. A PE's entry is fetched from the launcher when first needed.
#pragma once

#include "job/job.hpp"
#include "memory/host_memory.hpp"

#include <unordered_map>

namespace weft::runtime {

class AddressBook {
public:
  // Call before the job's exchange.
  AddressBook(job::Job &job, const memory::HostMemory &host) : job_(job) {
    job.publish(key, bytes_of(starts_[job.me()] = host.bases_of(job.me())));
  }

  memory::Bases starts_of(WorldPe pe) {
    const std::lock_guard guard(lock_);
    if (!starts_.contains(pe))
      starts_[pe] = job_.lookup<memory::Bases>(pe, key);
    return starts_[pe];
  }

private:
  static constexpr const char *key = "weft.segments";

  const job::Job &job_;
  std::mutex lock_;
  std::unordered_map<WorldPe, memory::Bases> starts_;
};

} // namespace weft::runtime
