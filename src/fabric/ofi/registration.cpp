// The part of a Domain that registers memory, within the limit on locked memory.
#include "base/random.hpp"
#include "base/text.hpp"
#include "fabric/ofi/domain.hpp"
#include "memory/mapping.hpp"

namespace weft::fabric {
namespace {

constexpr std::uint64_t local_access = FI_READ | FI_WRITE | FI_SEND | FI_RECV;
constexpr std::uint64_t any_access = local_access | FI_REMOTE_READ | FI_REMOTE_WRITE;

// Enough for 512 operations in flight.
constexpr std::size_t room_for_buffers = 8_MiB;

// rxm posts 128 of a pool's buffers on each connection. Few programs talk to every PE of a large
// job, so room is kept for only so many connections; check_reserve() notices more.
constexpr int connections_per_pool = 8;
constexpr int most_reserved_connections = 64;

// The kernel gives EPERM if the limit is zero.
bool is_over_limit(int result) { return result == -FI_ENOMEM || result == -FI_EPERM; }

} // namespace

void Deregister::operator()(fid_mr *region) {
  const std::lock_guard guard(domain->lock());
  fi_close(&region->fid);
  charge.reset();
}

// It needs the lock.
int Domain::try_to_register(Bytes range, std::uint64_t access, fid_mr **region) const {
  // Peers are not authenticated, so where Weft picks the key it picks one that is hard to guess.
  const std::size_t key_bits = 8 * std::clamp<std::size_t>(info().domain_attr->mr_key_size, 1, 8);
  int result = -FI_ENOKEY;
  for (int attempt = 0; result == -FI_ENOKEY && attempt < 100; ++attempt)
    result = fi_mr_reg(get(), range.data(), range.size(), access, 0,
                       random_word() >> (64 - key_bits), 0, region, nullptr);
  return result;
}

Registration Domain::register_memory(Bytes range, Use use, fid_ep *endpoint) const {
  const std::string action = fmt::format("register {}", format_size(range.size()));
  const Bytes pages = memory::pages_around(range);
  LockedMemory::Charge charge = locked_.charge(action, pages.size(), kept_free_by(use));

  fid_mr *opened = nullptr;
  std::unique_lock guard(lock_);
  const int result =
      try_to_register(range, use == Use::program ? any_access : local_access, &opened);
  guard.unlock();
  if (is_over_limit(result) && pins() && locked_.limit())
    throw locked_.shortage(action, kept_free_by(use));
  if (result == -FI_EFAULT)
    throw Error("cannot {}: the NIC can pin only memory that is mapped and writable", action);
  check(result, action);

  Registration region(opened, {this, std::move(charge)});
  if (demands(FI_MR_ENDPOINT)) {
    check(fi_mr_bind(region.get(), &endpoint->fid, 0), action);
    check(fi_mr_enable(region.get()), action);
  }
  return region;
}

// The kernel tests the limit before it looks at the pages, so inaccessible ones cost nothing.
bool Domain::can_pin(std::size_t bytes) const {
  const std::lock_guard guard(lock_);
  const auto pages = memory::Mapping::anonymous(bytes, PROT_NONE);
  if (!pages.data())
    return true;
  fid_mr *opened = nullptr;
  const int result = try_to_register({pages.data(), pages.size()}, local_access, &opened);
  if (result == 0) // With on-demand paging, nothing is pinned.
    fi_close(&opened->fid);
  return !is_over_limit(result);
}

// One pool is for messages that arrive before their receive, and one for check_reserve() to find.
std::size_t Domain::kept_free_by(Use use) const {
  return 2 * pool_size_ + (use == Use::program ? room_for_buffers : 0);
}

LockedMemory::Charge Domain::reserve_for(Role role) const {
  const std::size_t receive_pools =
      round_up(std::min(job_size_, most_reserved_connections), connections_per_pool) /
      connections_per_pool;
  const char *action = "give the provider its buffers";
  if (role == Role::main)
    return locked_.charge(action, (1 + receive_pools) * pool_size_, kept_free_by(Use::program));
  // Other PEs' private contexts connect to this PE's main endpoint, just as this one does to
  // theirs. A context can do without its own endpoint, so most of the limit is left for the heap.
  return locked_.charge(action, (1 + 2 * receive_pools) * pool_size_,
                        std::max(locked_.limit().value_or(0) / 4 * 3, kept_free_by(Use::program)));
}

void Domain::check_reserve() const {
  // An eighth of `pool_size_` is the allowance for queues.
  if (locked_.is_enforced() && !can_pin(pool_size_ / 8 * 7))
    fail("libfabric",
         "the provider needs {} more of locked memory for its connections, but ulimit -l is {}, "
         "and nearly all of that is in use",
         format_size(pool_size_), format_size(locked_.limit().value_or(0)));
}

} // namespace weft::fabric
