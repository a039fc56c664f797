// One open interface or NIC: its limits, its table of peers and its memory registrations.
#pragma once

#include "base/types.hpp"
#include "base/waiting.hpp"
#include "fabric/ofi/locked_memory.hpp"
#include "fabric/ofi/protocol.hpp"
#include "fabric/ofi/providers.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

#include <mutex>

namespace weft::fabric {

class Domain;

struct Deregister {
  const Domain *domain;
  LockedMemory::Charge charge;
  void operator()(fid_mr *region);
};
using Registration = std::unique_ptr<fid_mr, Deregister>;

// Only the main endpoint is the target of other PEs' operations.
enum class Role { main, private_context };

class Domain {
public:
  Domain(Candidate candidate, const Settings &settings, int job_size);

  const Candidate &choice() const { return choice_; }
  const ProviderTraits &traits() const { return choice_.traits; }
  fi_info &info() const { return *choice_.info; }
  fid_fabric *fabric() const { return fabric_.get(); }
  fid_domain *get() const { return domain_.get(); }
  fid_av *addresses() const { return addresses_.get(); }
  const ProtocolTable &protocols() const { return protocols_; }
  std::size_t largest_message() const { return protocols_.largest_message(traits()); }

  // Whether the provider insists on one of the FI_MR_ modes.
  bool demands(int mode) const { return info().domain_attr->mr_mode & mode; }
  bool pins() const { return demands(FI_MR_ALLOCATED); }

  // Whether each operation's local buffer is to lie in a registration of Weft's. A provider that
  // pins would otherwise register it through a cache, which asks to write even to a source, and
  // keeps stale pages of a file that has been truncated.
  bool needs_registered_buffers() const {
    return demands(FI_MR_LOCAL) || (pins() && !traits().maps_any_buffer);
  }

  // The program's memory is for other PEs to reach, and leaves room under ulimit -l for buffers.
  enum class Use { program, buffers };
  Registration register_memory(Bytes range, Use use, fid_ep *endpoint) const;

  // Sets aside the locked memory that an endpoint's provider will want, or throws.
  LockedMemory::Charge reserve_for(Role role) const;

  // Ends the job if something has taken that memory after all, such as an MPI library.
  void check_reserve() const;

  // Private contexts take up to so many transmit contexts of one scalable endpoint. It may be zero.
  std::uint32_t scalable_contexts() const;

  fi_addr_t insert_address(Bytes name) const;

  // Held while memory is registered or released.
  AdaptiveMutex &lock() const { return lock_; }

  // The same lock, for each call that moves data or inserts an address, if the provider needs that.
  std::unique_lock<AdaptiveMutex> serialise() const {
    return traits().needs_domain_lock ? std::unique_lock(lock_) : std::unique_lock<AdaptiveMutex>();
  }

  // Whether the job leaves every atomic to the NIC, and none to a CPU.
  bool nic_does_atomics() const { return nic_does_atomics_; }

  // Whether to use the provider's own form of an atomic.
  bool is_native(const Atomic &atomic) const {
    return native_[static_cast<int>(atomic.number)][atomic.width / 8][static_cast<int>(atomic.op)];
  }

private:
  bool offers(AtomicOp op, Number number, int width) const;
  void query_atomics();
  int try_to_register(Bytes range, std::uint64_t access, fid_mr **region) const;
  bool can_pin(std::size_t bytes) const;
  std::size_t kept_free_by(Use use) const;

  Candidate choice_;
  ProtocolTable protocols_;
  const int job_size_;
  const std::size_t pool_size_; // Of the provider's pinned buffers, if it has such pools.
  mutable LockedMemory locked_;
  mutable AdaptiveMutex lock_;
  Handle<fid_fabric> fabric_;
  Handle<fid_domain> domain_;
  Handle<fid_av> addresses_;
  bool nic_does_atomics_;
  bool native_[3][2][atomic_op_count] = {};
};

// libfabric has the word on the right of a comparison.
constexpr fi_op fabric_op(AtomicOp op) {
  constexpr fi_op ops[] = {FI_ATOMIC_READ, FI_ATOMIC_WRITE, FI_CSWAP,    FI_SUM,      FI_BAND,
                           FI_BOR,         FI_BXOR,         FI_MIN,      FI_MAX,      FI_PROD,
                           FI_SUM,         FI_LAND,         FI_LOR,      FI_LXOR,     FI_CSWAP,
                           FI_CSWAP_NE,    FI_CSWAP_LT,     FI_CSWAP_LE, FI_CSWAP_GT, FI_CSWAP_GE,
                           FI_MSWAP};
  static_assert(std::size(ops) == atomic_op_count);
  return ops[static_cast<int>(op)];
}

constexpr fi_datatype fabric_type(Number number, int width) {
  constexpr fi_datatype types[][2] = {
      {FI_UINT32, FI_UINT64}, {FI_INT32, FI_INT64}, {FI_FLOAT, FI_DOUBLE}};
  return types[static_cast<int>(number)][width / 8];
}

} // namespace weft::fabric
