// Puts and gets of each form, between each kind of memory, at sizes around each change of protocol.
// The PE that receives the data checks it in its own memory.
#include "base/error.hpp"
#include "tools/oshinfo/site_check/checks.hpp"
#include "tools/oshinfo/site_check/world.hpp"

namespace weft::site {
namespace {

// Inject limits vary up to a few hundred bytes. Batching ends at 8 KiB, and bounce buffers at 16.
constexpr std::size_t sizes[] = {1,     8,         63,     257,        4000,
                                 8_KiB, 8_KiB + 1, 16_KiB, 16_KiB + 1, 1_MiB + 3};

// Each of these returns once its data has been delivered.
using Transfer = std::function<void(void *dest, const void *source, std::size_t size)>;

enum class Direction { put, get };

class Transfers {
public:
  Transfers(Checklist &list, const Hosts &hosts, const Buffers &buffers)
      : list_(list), hosts_(hosts), buffers_(buffers) {}

  // A step for each kind of local memory.
  void check_puts(std::string_view name, const Memory &dest, const Transfer &put) {
    std::vector<Checklist::Step> steps;
    for (const Memory &source : buffers_.local())
      steps.push_back({fmt::format("from {}", source.name),
                       [&] { sweep(Direction::put, dest.bytes, source.bytes, put); }});
    steps.push_back({"from const", [&] {
                       sweep(Direction::put, dest.bytes, const_table(), const_pattern, put);
                     }});
    list_.check(fmt::format("{} to {}", name, dest.name), steps);
  }

  void check_gets(std::string_view name, const Memory &source, const Transfer &get) {
    std::vector<Checklist::Step> steps;
    for (const Memory &dest : buffers_.local())
      steps.push_back({fmt::format("to {}", dest.name),
                       [&] { sweep(Direction::get, dest.bytes, source.bytes, get); }});
    list_.check(fmt::format("{} from {}", name, source.name), steps);
  }

  // A step that uses only the largest buffers.
  Checklist::Step step(std::string name, Direction direction, Transfer transfer) {
    const MutableBytes remote = buffers_.remote().front().bytes;
    const MutableBytes local = buffers_.local().front().bytes;
    return {std::move(name), [=, this, transfer = std::move(transfer)] {
              if (direction == Direction::put)
                sweep(direction, remote, local, transfer);
              else
                sweep(direction, local, remote, transfer);
            }};
  }

private:
  void sweep(Direction direction, MutableBytes dest, MutableBytes source,
             const Transfer &transfer) {
    pattern_of(shmem_my_pe(), ++round_).write(source);
    sweep(direction, dest, source, pattern_of(sender(direction), round_), transfer);
  }

  // `sent` is what the sender's source holds.
  void sweep(Direction direction, MutableBytes dest, Bytes source, Pattern sent,
             const Transfer &transfer) {
    const auto try_size = [&](std::size_t size) {
      const std::size_t start = guard + size % 8; // An odd size is misaligned too.
      const MutableBytes guarded = dest.first(guard + size + guard);
      sent.poison(guarded);
      shmem_barrier_all();
      transfer(&dest[start], &source[start], size);
      shmem_sync_all(); // A barrier would complete what the transfer had left undone.
      if (const auto error = sent.find_error(guarded, start, size))
        list_.fail(fmt::format("{} bytes from PE {}: {}", size, sender(direction), *error));
    };
    const std::size_t largest = buffers_.largest_transfer(dest, source);
    for (const std::size_t size : sizes)
      if (size < largest)
        try_size(size);
    try_size(largest);
  }

  int sender(Direction direction) const {
    return direction == Direction::put ? hosts_.origin() : hosts_.target();
  }

  Checklist &list_;
  const Hosts &hosts_;
  const Buffers &buffers_;
  std::size_t round_ = 0;
};

Transfer put_on(shmem_ctx_t ctx, int pe) {
  return [=](void *dest, const void *source, std::size_t size) {
    shmem_ctx_putmem(ctx, dest, source, size, pe);
    shmem_ctx_quiet(ctx);
  };
}

Transfer put_nbi_on(shmem_ctx_t ctx, int pe) {
  return [=](void *dest, const void *source, std::size_t size) {
    shmem_ctx_putmem_nbi(ctx, dest, source, size, pe);
    shmem_ctx_quiet(ctx);
  };
}

Transfer get_on(shmem_ctx_t ctx, int pe) {
  return [=](void *dest, const void *source, std::size_t size) {
    shmem_ctx_getmem(ctx, dest, source, size, pe);
  };
}

Transfer get_nbi_on(shmem_ctx_t ctx, int pe) {
  return [=](void *dest, const void *source, std::size_t size) {
    shmem_ctx_getmem_nbi(ctx, dest, source, size, pe);
    shmem_ctx_quiet(ctx);
  };
}

} // namespace

void check_transfers(Checklist &list, const Hosts &hosts, const Buffers &buffers) {
  Transfers transfers(list, hosts, buffers);
  const int pe = hosts.target();
  for (const Memory &remote : buffers.remote()) {
    transfers.check_puts("put", remote, put_on(SHMEM_CTX_DEFAULT, pe));
    transfers.check_gets("get", remote, get_on(SHMEM_CTX_DEFAULT, pe));
    transfers.check_puts("non-blocking put", remote, put_nbi_on(SHMEM_CTX_DEFAULT, pe));
    transfers.check_gets("non-blocking get", remote, get_nbi_on(SHMEM_CTX_DEFAULT, pe));
  }

  // A private context has an endpoint of its own.
  shmem_ctx_t ctx = SHMEM_CTX_DEFAULT;
  const auto create = [&] {
    if (shmem_ctx_create(SHMEM_CTX_PRIVATE, &ctx) != 0)
      throw Error("cannot create a private context");
  };
  const auto put = [&](auto... what) { put_on(ctx, pe)(what...); };
  const auto get = [&](auto... what) { get_on(ctx, pe)(what...); };
  list.check("private context", {{"create", create},
                                 transfers.step("put", Direction::put, put),
                                 transfers.step("get", Direction::get, get),
                                 {"destroy", [&] { shmem_ctx_destroy(ctx); }}});

  // On a NIC, nothing else is batched by default.
  shmem_ctx_session_start(SHMEM_CTX_DEFAULT, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
  list.check("batch session",
             {transfers.step("put", Direction::put, put_nbi_on(SHMEM_CTX_DEFAULT, pe)),
              transfers.step("get", Direction::get, get_nbi_on(SHMEM_CTX_DEFAULT, pe))});
  shmem_ctx_session_stop(SHMEM_CTX_DEFAULT);
}

} // namespace weft::site
