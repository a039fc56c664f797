#include "fabric/ofi/operation.hpp"

#include <rdma/fi_rma.h>

namespace weft::fabric {
namespace {

ssize_t post_atomic(Operation &op, fid_ep *endpoint, std::uint64_t flags) {
  void *&descriptor = op.descriptor;
  const Atomic &atomic = op.atomic;
  const auto stage = [&](int word, std::uint64_t value) {
    const auto narrow = static_cast<std::uint32_t>(value);
    std::byte *place = &op.buffer[word * sizeof value];
    std::memcpy(place, atomic.width == 4 ? static_cast<const void *>(&narrow) : &value,
                atomic.width);
    return fi_ioc{place, 1};
  };
  fi_ioc result{op.local.data(), 1};
  const fi_ioc operand = stage(1, atomic.operand);
  const fi_ioc expected = stage(2, atomic.expected);
  const fi_rma_ioc target{op.remote.address, 1, op.remote.key};
  const fi_msg_atomic message{.msg_iov = &operand,
                              .desc = &descriptor,
                              .iov_count = 1,
                              .addr = op.remote.endpoint,
                              .rma_iov = &target,
                              .rma_iov_count = 1,
                              .datatype = fabric_type(atomic.number, atomic.width),
                              .op = fabric_op(atomic.op),
                              .context = &op,
                              .data = 0};
  if (uses_expected(atomic.op))
    return fi_compare_atomicmsg(endpoint, &message, &expected, &descriptor, 1, &result, &descriptor,
                                1, flags);
  if (op.result)
    return fi_fetch_atomicmsg(endpoint, &message, &result, &descriptor, 1, flags);
  return fi_atomicmsg(endpoint, &message, flags);
}

} // namespace

ssize_t Operation::post(fid_ep *endpoint) {
  const Bytes last = kind == Kind::send ? lent : local.first(rotation);
  const std::size_t count = last.empty() ? 1 : 2;
  const iovec here[] = {{local.data() + rotation, local.size() - rotation},
                        {const_cast<std::byte *>(last.data()), last.size()}};
  const fi_rma_iov there[] = {{remote.address + rotation, local.size() - rotation, remote.key},
                              {remote.address, rotation, remote.key}};
  void *descriptors[] = {descriptor, nullptr};
  const fi_msg_rma transfer{here, descriptors, count, remote.endpoint, there, count, this, 0};
  const fi_msg message{here, descriptors, count, remote.endpoint, this, 0};

  const std::uint64_t all_flags = flags | FI_COMPLETION;
  switch (kind) {
  case Kind::write: return fi_writemsg(endpoint, &transfer, all_flags);
  case Kind::read: return fi_readmsg(endpoint, &transfer, all_flags);
  case Kind::atomic: return post_atomic(*this, endpoint, all_flags);
  case Kind::send: return fi_sendmsg(endpoint, &message, all_flags);
  case Kind::receive: return fi_recvmsg(endpoint, &message, all_flags);
  }
  __builtin_unreachable();
}

} // namespace weft::fabric
