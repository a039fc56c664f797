// libfabric's objects behind an Endpoint: a completion queue, and either an endpoint or a pair of
// contexts of a scalable one.
#pragma once

#include "fabric/ofi/domain.hpp"

#include <vector>

namespace weft::fabric {

// Its contexts share an address and connections, and so cost less than as many endpoints.
class ScalableEndpoint {
public:
  explicit ScalableEndpoint(const Domain &domain);
  fid_ep *get() const { return endpoint_.get(); }

private:
  Handle<fid_ep> endpoint_;
};

class RawEndpoint {
public:
  static constexpr std::size_t longest_name = 512;

  RawEndpoint(const Domain &domain, Role role);
  RawEndpoint(const Domain &domain, const ScalableEndpoint &scalable, int context);

  Role role() const { return role_; }

  // Both are null after close().
  fid_ep *transmitter() const { return transmitter_.get(); }
  fid_ep *receiver() const { return receiver_ ? receiver_.get() : transmitter(); }
  fid_cq *queue() const { return queue_.get(); }

  // Other PEs reach a main endpoint by this.
  const std::vector<std::byte> &name() const { return name_; }

  int wait_descriptor() const { return wait_descriptor_; }
  // Whether the descriptor will announce the next work, there being none now.
  bool arm(const Domain &domain) const;

  void close();

private:
  void open_queue(const Domain &domain);
  void read_name(fid_ep *endpoint);

  Role role_;
  LockedMemory::Charge reserve_;
  Handle<fid_wait> wait_set_;
  Handle<fid_cq> queue_;
  Handle<fid_stx> shared_context_;
  Handle<fid_ep> transmitter_;
  Handle<fid_ep> receiver_; // Null if the transmitter is a whole endpoint.
  std::vector<std::byte> name_;
  int wait_descriptor_ = -1;
};

} // namespace weft::fabric
