// An endpoint's operations and their buffers. The endpoint's lock guards it.
#pragma once

#include "fabric/ofi/operation.hpp"
#include "memory/mapping.hpp"

#include <vector>

namespace weft::fabric {

class OperationPool {
public:
  OperationPool(const Domain &domain, std::size_t buffer_size)
      : domain_(domain), buffer_size_(round_up(buffer_size, cache_line)) {}

  // Makes sure that take() has so many to give. Both throw if buffers cannot be registered.
  void reserve(std::size_t count, fid_ep *endpoint);
  Operation &take(fid_ep *endpoint);
  void give_back(Operation &op) { spare_.push_back(&op); }

  // Null unless a completion's context is one of these operations.
  const Operation *find(const void *context) const;

  void deregister();

private:
  // Buffers come many to a registration, and on pages of their own, which a fork leaves alone.
  struct Slab {
    memory::Mapping pages;
    Registration region;
  };

  void add_slab(fid_ep *endpoint);
  std::size_t stride() const { return sizeof(Operation) + buffer_size_; }

  const Domain &domain_;
  const std::size_t buffer_size_;
  std::vector<Slab> slabs_;
  std::vector<Operation *> spare_;
};

} // namespace weft::fabric
