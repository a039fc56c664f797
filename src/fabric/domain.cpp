#include "fabric/domain.hpp"

#include "base/random.hpp"
#include "base/text.hpp"

namespace weft::fabric {

Domain::Domain(Candidate candidate, const Settings &settings, int job_size)
    : choice_(std::move(candidate)),
      protocols_(info().tx_attr->inject_size, info().ep_attr->max_msg_size),
      card_does_atomics_(settings.ofi_atomics == AtomicsMode::nic && job_size > 1) {
  if (protocols_.limit(Protocol::bounce) < least_message_limit)
    throw Error("its messages hold less than {} bytes", least_message_limit);
  fabric_ = open<fid_fabric>("open the fabric", [&](auto out) {
    return library().open_fabric(info().fabric_attr, out, nullptr);
  });
  domain_ = open<fid_domain>("open the domain",
                             [&](auto out) { return fi_domain(fabric(), &info(), out, nullptr); });
  fi_av_attr attributes{};
  attributes.type = info().domain_attr->av_type;
  attributes.count = job_size;
  addresses_ = open<fid_av>("open the address table",
                            [&](auto out) { return fi_av_open(get(), &attributes, out, nullptr); });

  // A card's atomics and the CPU's must never meet on one word, and neighbours use the CPU's.
  const bool may_race =
      settings.ofi_atomics == AtomicsMode::automatic && choice_.traits.cpu_atomics;
  if ((card_does_atomics_ || may_race) && info().caps & FI_ATOMIC)
    query_atomics();
  if (card_does_atomics_ &&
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

Registration Domain::register_memory(Bytes range, std::uint64_t access, fid_ep *endpoint) const {
  // Peers are not authenticated, so where Weft picks the key it picks one that is hard to guess.
  const std::size_t key_bits = 8 * std::clamp<std::size_t>(info().domain_attr->mr_key_size, 1, 8);
  const std::string action = fmt::format("register {} with libfabric", format_size(range.size()));
  Registration region = open<fid_mr>(action, [&](auto out) {
    int result = -FI_ENOKEY;
    for (int attempt = 0; result == -FI_ENOKEY && attempt < 100; ++attempt)
      result = fi_mr_reg(get(), range.data(), range.size(), access, 0,
                         random_word() >> (64 - key_bits), 0, out, nullptr);
    return result;
  });
  if (demands(FI_MR_ENDPOINT)) {
    check(fi_mr_bind(region.get(), &endpoint->fid, 0), action);
    check(fi_mr_enable(region.get()), action);
  }
  return region;
}

fi_addr_t Domain::insert_address(Bytes name) const {
  fi_addr_t address = FI_ADDR_NOTAVAIL;
  if (fi_av_insert(addresses(), name.data(), 1, &address, 0, nullptr) != 1)
    throw Error("libfabric does not accept its address");
  return address;
}

} // namespace weft::fabric
