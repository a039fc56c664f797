#include "fabric/ofi/operation_pool.hpp"

namespace weft::fabric {
namespace {

constexpr std::size_t operations_per_slab = 32;

static_assert(std::is_trivially_destructible_v<Operation>);

} // namespace

void OperationPool::reserve(std::size_t count, fid_ep *endpoint) {
  while (spare_.size() < count)
    add_slab(endpoint);
}

Operation &OperationPool::take(fid_ep *endpoint) {
  reserve(1, endpoint);
  Operation &op = *spare_.back();
  spare_.pop_back();
  return op;
}

void OperationPool::add_slab(fid_ep *endpoint) {
  Slab slab{memory::Mapping::anonymous(operations_per_slab * stride(), PROT_READ | PROT_WRITE),
            nullptr};
  if (!slab.pages.data())
    throw std::bad_alloc();
  madvise(slab.pages.data(), slab.pages.size(), MADV_DONTFORK);
  // Huge pages would commit large buffers in full, though most messages touch only their start.
  madvise(slab.pages.data(), slab.pages.size(), MADV_NOHUGEPAGE);
  if (domain_.needs_registered_buffers() && endpoint)
    slab.region = domain_.register_memory({slab.pages.data(), slab.pages.size()},
                                          Domain::Use::buffers, endpoint);
  void *descriptor = slab.region ? fi_mr_desc(slab.region.get()) : nullptr;

  const memory::Mapping &pages = slabs_.emplace_back(std::move(slab)).pages;
  for (std::size_t index = 0; index < operations_per_slab; ++index) {
    std::byte *place = pages.data() + index * stride();
    Operation &op = *new (place) Operation;
    op.buffer = {place + sizeof op, buffer_size_};
    op.buffer_descriptor = descriptor;
    spare_.push_back(&op);
  }
}

const Operation *OperationPool::find(const void *context) const {
  for (const Slab &slab : slabs_)
    for (std::size_t index = 0; index < operations_per_slab; ++index)
      if (slab.pages.data() + index * stride() == context)
        return static_cast<const Operation *>(context);
  return nullptr;
}

void OperationPool::deregister() {
  for (Slab &slab : slabs_)
    slab.region.reset();
}

} // namespace weft::fabric
