#include "fabric/ofi/domain.hpp"

#include "fabric/ofi/tuning.hpp"
#include "fabric/transport.hpp"
#include "memory/system_sizes.hpp"

#include <bit>

namespace weft::fabric {
namespace {

// rxm's pools hold 1,024 buffers. Each has a header, and the connections that use them have queues.
std::size_t rxm_pool_size() { return 1024 * (rxm_buffer_size() + 512) / 7 * 8; }

} // namespace

Domain::Domain(Candidate candidate, const Settings &settings, int job_size)
    : choice_(std::move(candidate)), protocols_(choice_.protocols()), job_size_(job_size),
      pool_size_(traits().pins_pools ? rxm_pool_size() : 0),
      nic_does_atomics_(settings.ofi_atomics == AtomicsMode::nic && job_size > 1) {
  if (protocols_.limit(Protocol::bounce) < least_message_limit)
    throw Error("its messages hold less than {} bytes", least_message_limit);
  fabric_ = open<fid_fabric>("open the fabric", [&](auto out) {
    return library().open_fabric(info().fabric_attr, out, nullptr);
  });
  domain_ = open<fid_domain>("open the domain",
                             [&](auto out) { return fi_domain(fabric(), &info(), out, nullptr); });
  if (const auto limit = locked_.limit();
      pins() && needs_registered_buffers() && limit && !can_pin(*limit + memory::page_size()))
    locked_.enforce();

  fi_av_attr attributes{};
  attributes.type = info().domain_attr->av_type;
  attributes.count = job_size;
  addresses_ = open<fid_av>("open the address table",
                            [&](auto out) { return fi_av_open(get(), &attributes, out, nullptr); });

  // A NIC's atomics and the CPU's must never meet on one word, and neighbours use the CPU's.
  const bool may_race = settings.ofi_atomics == AtomicsMode::automatic && traits().cpu_atomics;
  if ((nic_does_atomics_ || may_race) && info().caps & FI_ATOMIC)
    query_atomics();
  if (nic_does_atomics_ &&
      !(is_native({AtomicOp::compare_swap, 4}) && is_native({AtomicOp::compare_swap, 8})))
    throw Error("SHMEM_OFI_ATOMICS is nic, but it has no 32-bit and 64-bit compare-and-swap");
}

bool Domain::offers(AtomicOp op, Number number, int width) const {
  const auto in_form = [&](std::uint64_t form) {
    fi_atomic_attr attributes{};
    return fi_query_atomic(get(), fabric_type(number, width), fabric_op(op), &attributes, form) ==
           0;
  };
  // Providers that use the processor's compare-and-swap compare bits: 0 would differ from -0.
  if (op == AtomicOp::swap_if_eq && number == Number::floating)
    return false;
  return uses_expected(op) ? in_form(FI_COMPARE_ATOMIC)
                           : in_form(FI_FETCH_ATOMIC) && (op == AtomicOp::fetch || in_form(0));
}

void Domain::query_atomics() {
  for (const Number number : {Number::unsigned_integer, Number::signed_integer, Number::floating})
    for (const int width : {4, 8})
      for (int op = 0; op < atomic_op_count; ++op)
        native_[static_cast<int>(number)][width / 8][op] =
            offers(static_cast<AtomicOp>(op), number, width);
}

std::uint32_t Domain::scalable_contexts() const {
  const fi_domain_attr &limits = *info().domain_attr;
  const auto count =
      std::min<std::size_t>({limits.max_ep_tx_ctx, limits.max_ep_rx_ctx, Transport::most_private});
  return traits().adds_endpoints && traits().scales_endpoints && count > 1 ? count : 0;
}

fi_addr_t Domain::insert_address(Bytes name) const {
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  const auto guard = serialise();
  if (fi_av_insert(addresses(), name.data(), 1, &address, 0, nullptr) != 1)
    throw Error("libfabric does not accept its address");
  return address;
}

} // namespace weft::fabric
