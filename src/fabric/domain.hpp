// One open interface or card: its limits, its table of peers and its memory registrations.
#pragma once

#include "base/types.hpp"
#include "fabric/protocol.hpp"
#include "fabric/providers.hpp"

#include <rdma/fi_atomic.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>

namespace weft::fabric {

using Registration = Handle<fid_mr>;

class Domain {
public:
  Domain(Candidate candidate, const Settings &settings, int job_size);

  const Candidate &choice() const { return choice_; }
  fi_info &info() const { return *choice_.info; }
  fid_fabric *fabric() const { return fabric_.get(); }
  fid_domain *get() const { return domain_.get(); }
  fid_av *addresses() const { return addresses_.get(); }
  const ProtocolTable &protocols() const { return protocols_; }

  // Whether the provider insists on one of the FI_MR_ modes.
  bool demands(int mode) const { return info().domain_attr->mr_mode & mode; }

  Registration register_memory(Bytes range, std::uint64_t access, fid_ep *endpoint) const;
  fi_addr_t insert_address(Bytes name) const;

  // Whether the job leaves every atomic to the card, and none to a CPU.
  bool card_does_atomics() const { return card_does_atomics_; }

  // Whether to use the provider's own form of an atomic.
  bool is_native(const Atomic &atomic) const {
    return native_[static_cast<int>(atomic.number)][atomic.width / 8][static_cast<int>(atomic.op)];
  }

private:
  bool offers(AtomicOp op, Number number, int width) const;
  void query_atomics();

  Candidate choice_;
  ProtocolTable protocols_;
  Handle<fid_fabric> fabric_;
  Handle<fid_domain> domain_;
  Handle<fid_av> addresses_;
  bool card_does_atomics_;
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
