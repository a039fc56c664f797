#include "api/extensions/indexed.hpp"

#include "api/extensions/messages.hpp"
#include "api/transfers.hpp"

namespace weft::api {
namespace {

using Kind = Indexed::Kind;

// So many elements ahead, a neighbour's cache line is asked for. Atomics would miss one by one.
constexpr std::size_t lookahead = 16;

// `move` is given the element's symmetric address, its local one, and its PE.
[[gnu::always_inline]] inline void for_each_element(const Indexed &transfer, auto size, auto move) {
  const auto [kind, routine, ctx, dest, source, ignored, indices, pes, count] = transfer;
  const bool is_gather = kind == Kind::gather;
  const char *name = is_gather ? "source" : "dest";
  const auto array = reinterpret_cast<std::uintptr_t>(is_gather ? source : dest);
  std::byte *local = private_buffer(routine, is_gather ? "dest" : "source",
                                    is_gather ? dest : source, saturating_product(count, size))
                         .data();
  const std::size_t room =
      is_checked() ? program::room_at(reinterpret_cast<void *>(array)) : any_size;
  const std::size_t length = std::min<std::size_t>(room, PTRDIFF_MAX) / size;
  const auto element = [&, indices = indices](std::size_t at) {
    return reinterpret_cast<std::byte *>(array + indices[at] * size);
  };

  for (std::size_t at = 0; at < count; ++at) {
    if (at + lookahead < count)
      if (const std::byte *mapped =
              shortcut(ctx, element(at + lookahead), size, pes[at + lookahead]))
        is_gather ? __builtin_prefetch(mapped) : node::claim_line(mapped);
    if (indices[at] >= length) [[unlikely]]
      fail(routine, "indices[{}] is {}, which is outside {}{}", +at,
           static_cast<std::ptrdiff_t>(indices[at]), +name,
           room == any_size ? "" : fmt::format(", an array of {} elements", length));
    move(element(at), local + at * size, pes[at]);
  }
}

template <class Bits>
Bits bits_at(const std::byte *address) {
  Bits value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// For elements of one word, with the hot paths of the single routines.
template <class Bits>
void start_words(const Indexed &transfer) {
  const auto each = [&](auto move) {
    for_each_element(transfer, std::integral_constant<std::size_t, sizeof(Bits)>(), move);
  };
  const Routine routine = transfer.routine;
  shmem_ctx_t ctx = transfer.ctx;
  if (transfer.kind == Kind::gather)
    each([=](std::byte *element, std::byte *local, int pe) {
      get_nbi<Bits>(routine, ctx, local, element, 1, pe);
    });
  else if (transfer.kind == Kind::scatter)
    each([=](std::byte *element, std::byte *local, int pe) {
      put<Bits>(routine, ctx, element, local, 1, pe);
    });
  else
    each([=](std::byte *element, std::byte *local, int pe) {
      atomic_update<Bits, AtomicOp::add>(routine, ctx, reinterpret_cast<Bits *>(element),
                                         bits_at<Bits>(local), pe);
    });
}

void start_any(const Indexed &transfer) {
  const Routine routine = transfer.routine;
  const std::size_t size = transfer.size;
  program::Scatter scatter;
  for_each_element(transfer, size, [&](std::byte *element, std::byte *local, int pe) {
    if (transfer.kind == Kind::gather)
      return perform(transfer.ctx,
                     Operation::get(routine, local, element, size, pe, Completion::deferred));
    if (transfer.kind == Kind::scatter) {
      const Operation put = Operation::put(routine, element, local, size, pe);
      return is_checked() ? scatter.put(context(transfer.ctx), put) : perform(transfer.ctx, put);
    }
    const bool is_float = transfer.kind == Kind::float_add;
    extended_atomic(routine, transfer.ctx, element,
                    {is_float ? AtomicOp::float_add : AtomicOp::add,
                     static_cast<std::uint8_t>(size),
                     size == 4 ? bits_at<std::uint32_t>(local) : bits_at<std::uint64_t>(local), 0,
                     is_float ? Number::floating : Number::unsigned_integer},
                    nullptr, pe);
  });
}

void start_indexed(const Indexed &transfer) {
  const Routine routine = transfer.routine;
  context(transfer.ctx).check_open(routine);
  if (transfer.count == 0 || transfer.size == 0)
    return;
  private_buffer(routine, "indices", transfer.indices, bytes_in<std::size_t>(transfer.count));
  private_buffer(routine, "pes", transfer.pes, bytes_in<int>(transfer.count));
  const bool is_plain = !is_observed() && transfer.kind != Kind::float_add;
  if (is_plain && transfer.size == 8)
    start_words<std::uint64_t>(transfer);
  else if (is_plain && transfer.size == 4)
    start_words<std::uint32_t>(transfer);
  else
    start_any(transfer);
}

struct IndexedRequest final : runtime::Request {
  explicit IndexedRequest(const Indexed &transfer)
      : Request(transfer.routine), context(api::context(transfer.ctx)),
        trackers(context.start_quiet()) {}

  bool test(Routine routine) override {
    if (is_checked())
      program::tests_request(routine, context, {});
    std::atomic_thread_fence(std::memory_order_seq_cst); // As a quiet does, for this host's copies.
    return rma::test_all(trackers);
  }

  rma::Context &context;
  std::vector<rma::Tracker> trackers;
};

} // namespace

void transfer_indexed(const Indexed &transfer) {
  start_indexed(transfer);
  if (transfer.kind == Kind::gather)
    context(transfer.ctx).quiet(transfer.routine);
}

shmemx_request_t request_indexed(const Indexed &transfer) {
  start_indexed(transfer);
  return running(transfer.routine).requests.add(std::make_shared<IndexedRequest>(transfer));
}

} // namespace weft::api
