#include "runtime/regions.hpp"

#include "base/random.hpp"
#include "job/ptracer.hpp"
#include "node/copy.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <bit>
#include <numeric>
#include <utility>

namespace weft::runtime {

struct Regions::Descriptor {
  std::uint64_t checksum() const {
    const auto words = bit_cast<std::array<std::uint64_t, sizeof *this / 8>>(*this);
    return std::accumulate(words.begin(), words.end() - 1, std::uint64_t{1}, derive_tag);
  }

  WorldPe pe;
  pid_t process;
  std::size_t slot;
  std::uint64_t stamp;
  Area buffer;
  Area table;
  std::uint64_t check;
};

Regions::Area Regions::expose(MutableBytes buffer) const {
  return {buffer.data(), paths_.fabric && !buffer.empty()
                             ? paths_.fabric->open_window(buffer)
                             : fabric::Window{0, 0, buffer.size(), false}};
}

// They stay admitted after the last region has gone, since they must read the table to learn that.
void Regions::admit_neighbours() {
  const std::size_t count = paths_.host.neighbours().size();
  if (count == 1 || std::exchange(admits_neighbours_, true))
    return;
  std::vector<pid_t> processes(count);
  for (std::size_t index = 0; index < count; ++index)
    processes[index] = paths_.host.memory_at(index).layout().process;
  job::admit_ptracers(processes);
}

shmemx_region_t Regions::add(MutableBytes buffer) {
  const std::lock_guard guard(lock_);
  if (free_slots_.empty() && live_.empty()) {
    stamps_.resize(most);
    table_ = expose(std::as_writable_bytes(std::span(stamps_)));
    free_slots_.resize(most);
    std::iota(free_slots_.rbegin(), free_slots_.rend(), 0);
  }
  admit_neighbours();
  if (free_slots_.empty())
    throw Error("a PE can have only {} regions at once", most);

  Descriptor made{paths_.me, getpid(), free_slots_.back(), random_word() | 1, expose(buffer),
                  table_,    0};
  made.check = made.checksum();
  free_slots_.pop_back();
  live_[made.slot] = buffer;
  std::atomic_ref(stamps_[made.slot]).store(made.stamp);
  return bit_cast<shmemx_region_t>(made);
}

Regions::Descriptor Regions::unpack(Routine routine, const shmemx_region_t &region) const {
  const auto descriptor = bit_cast<Descriptor>(region);
  if (descriptor.check != descriptor.checksum() || number(descriptor.pe) >= paths_.job_size)
    fail(routine, "region is not a descriptor from shmemx_register; has all of it arrived?");
  return descriptor;
}

void Regions::remove(Routine routine, const shmemx_region_t &region) {
  const Descriptor descriptor = unpack(routine, region);
  if (descriptor.pe != paths_.me)
    fail(routine, "the region is PE {}'s, and only its owner can deregister it",
         number(descriptor.pe));
  const std::lock_guard guard(lock_);
  if (!live_.contains(descriptor.slot) || stamps_[descriptor.slot] != descriptor.stamp)
    fail(routine, "the descriptor is stale: the region has been deregistered already");
  release(descriptor.slot);
}

void Regions::release(std::size_t slot) {
  std::atomic_ref(stamps_[slot]).store(0);
  if (const Bytes buffer = live_.extract(slot).mapped(); paths_.fabric && !buffer.empty())
    paths_.fabric->close_window(buffer);
  free_slots_.push_back(slot);
}

void Regions::clear() {
  const std::lock_guard guard(lock_);
  while (!live_.empty())
    release(live_.begin()->first);
  if (std::exchange(admits_neighbours_, false))
    job::dismiss_ptracers();
}

auto Regions::put(Routine routine, const shmemx_region_t &region, std::size_t offset, Bytes source)
    -> Route {
  return access(routine, Way::write, region, offset,
                {const_cast<std::byte *>(source.data()), source.size()});
}

auto Regions::get(Routine routine, MutableBytes dest, const shmemx_region_t &region,
                  std::size_t offset) -> Route {
  return access(routine, Way::read, region, offset, dest);
}

auto Regions::access(Routine routine, Way way, const shmemx_region_t &region, std::size_t offset,
                     MutableBytes local) -> Route {
  const Descriptor owner = unpack(routine, region);
  if (const std::size_t size = owner.buffer.window.size;
      offset > size || local.size() > size - offset)
    fail(routine, "{} bytes at offset {} run past the end of the region, which has {}",
         local.size(), offset, size);

  std::uint64_t stamp = 0;
  move(routine, Way::read, owner, owner.table, owner.slot * sizeof stamp, mutable_bytes_of(stamp));
  if (stamp != owner.stamp)
    fail(routine, "the descriptor is stale: PE {} has deregistered the region", number(owner.pe));
  move(routine, way, owner, owner.buffer, offset, local);
  return {owner.pe, paths_.host.index_of(owner.pe) ? rma::Path::shared_memory : rma::Path::native};
}

void Regions::move(Routine routine, Way way, const Descriptor &owner, const Area &area,
                   std::size_t offset, MutableBytes local) {
  const bool reads = way == Way::read;
  if (owner.pe == paths_.me) {
    const MutableBytes own(area.address + offset, local.size());
    return reads ? node::copy(local.data(), own) : node::copy(own.data(), local);
  }
  if (!paths_.host.index_of(owner.pe)) {
    std::call_once(has_channel_,
                   [&] { channel_ = &paths_.channels->take(rma::Ownership::shared); });
    return reads ? channel_->read_window(local, owner.pe, area.window, offset)
                 : channel_->write_window(owner.pe, area.window, offset, local);
  }
  for (ssize_t moved = 0; !local.empty(); local = local.subspan(moved), offset += moved) {
    const iovec here{local.data(), local.size()};
    const iovec there{area.address + offset, local.size()};
    moved = (reads ? process_vm_readv : process_vm_writev)(owner.process, &here, 1, &there, 1, 0);
    if (moved < 0)
      fail(routine, "cannot reach PE {}'s private memory: {}{}", number(owner.pe),
           std::generic_category().message(errno),
           errno == EFAULT ? "; has a buffer been freed?"
                           : "; SHMEM_TRANSPORT=ofi needs no such right");
  }
}

} // namespace weft::runtime
