#include "api/fortran_module/transfers.hpp"

namespace weft::api::fortran {
namespace {

using Byte = Word<1>;

// One side of a transfer.
struct Side {
  const Array &array;
  Blocks blocks;
};

// Whether the routine of the C API can do the transfer as it stands.
bool check_sides(const Side &dest, const Side &source) {
  dest.array.check_holds(dest.blocks);
  source.array.check_holds(source.blocks);
  return dest.blocks.total() == 0 || (dest.array.is_contiguous() && source.array.is_contiguous());
}

// Moves one piece of a remote section to or from packed local memory.
void move_piece(Operation::Kind kind, Routine routine, shmem_ctx_t ctx, std::byte *remote,
                Blocks piece, std::byte *local, int pe) {
  const auto block = static_cast<std::ptrdiff_t>(piece.block);
  const bool is_put = kind == Operation::Kind::put;
  const auto move = [&](std::byte *far, std::ptrdiff_t stride, std::byte *near) {
    const Strides strides{piece.block, piece.count, is_put ? stride : block,
                          is_put ? block : stride};
    api::perform(ctx, {kind, routine, is_put ? far : near, is_put ? near : far, strides, pe});
  };
  if (piece.stride >= 0 || !is_checked())
    return move(remote, piece.stride, local);

  // Checking mode warns of negative strides, but a section that runs backwards is no mistake.
  const auto last = static_cast<std::ptrdiff_t>(piece.count - 1);
  std::vector<std::byte> reversed(piece.total());
  const Strides reversal{piece.block, piece.count, block, -block};
  if (is_put)
    node::copy_strided(reversed.data(), local + last * block, reversal);
  move(remote + last * piece.stride, -piece.stride, reversed.data());
  if (!is_put)
    node::copy_strided(local, reversed.data() + last * block, reversal);
}

void put_pieces(Routine routine, shmem_ctx_t ctx, const Side &dest, const Side &source, int pe) {
  Packed packed(source.array, source.blocks);
  dest.array.for_each_piece(dest.blocks, [&](std::byte *address, Blocks piece, std::size_t done) {
    move_piece(Operation::Kind::put, routine, ctx, address, piece, packed.data() + done, pe);
  });
}

void put_section(Routine routine, shmem_ctx_t ctx, const Side &dest, const Side &source,
                 int pe) try {
  const Entry entry(routine, Activity::transfer);
  put_pieces(routine, ctx, dest, source, pe);
} catch (const std::exception &error) {
  fail_on(routine, error);
}

void get_section(Routine routine, shmem_ctx_t ctx, const Side &dest, const Side &source,
                 int pe) try {
  const Entry entry(routine, Activity::transfer);
  Packed packed(dest.array, dest.blocks, Packed::Contents::overwritten);
  source.array.for_each_piece(
      source.blocks, [&](std::byte *address, Blocks piece, std::size_t done) {
        move_piece(Operation::Kind::get, routine, ctx, address, piece, packed.data() + done, pe);
      });
  node::order_later_loads();
  packed.write_back();
} catch (const std::exception &error) {
  fail_on(routine, error);
}

// A signal covers only one contiguous put, so here a fence makes it follow all the pieces.
void put_section_and_signal(Routine routine, shmem_ctx_t ctx, const Side &dest, const Side &source,
                            std::uint64_t *signal, Atomic update, int pe) try {
  const Entry entry(routine, Activity::transfer);
  put_pieces(routine, ctx, dest, source, pe);
  is_checked() ? program::fences(routine, context(ctx)) : context(ctx).fence(routine);
  api::perform(ctx, Operation::atomic(routine, signal, update, nullptr, pe));
} catch (const std::exception &error) {
  fail_on(routine, error);
}

} // namespace

Blocks blocks_of(std::size_t width, std::size_t block, std::size_t count, std::ptrdiff_t stride) {
  return {saturating_product(block, width), count, stride_in_bytes(stride, width)};
}

void put(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
         const Array &source, std::size_t count, int pe, Completion when) {
  const Blocks all{saturating_product(count, width)};
  if (!check_sides({dest, all}, {source, all}))
    put_section(routine, ctx, {dest, all}, {source, all}, pe);
  else if (when == Completion::blocking)
    api::put<Byte>(routine, ctx, dest.start(), source.start(), all.block, pe);
  else
    fortran_put_nbi<Byte>(routine, ctx, dest.start(), source.start(), all.block, pe);
}

void get(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
         const Array &source, std::size_t count, int pe, Completion when) {
  const Blocks all{saturating_product(count, width)};
  if (!check_sides({dest, all}, {source, all}))
    get_section(routine, ctx, {dest, all}, {source, all}, pe);
  else if (when == Completion::blocking)
    api::get<Byte>(routine, ctx, dest.start(), source.start(), all.block, pe);
  else
    fortran_get_nbi<Byte>(routine, ctx, dest.start(), source.start(), all.block, pe);
}

void put_signal(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
                const Array &source, std::size_t count, std::uint64_t *signal, std::uint64_t value,
                int operation, int pe, Completion when) {
  const Blocks all{saturating_product(count, width)};
  if (!check_sides({dest, all}, {source, all}))
    put_section_and_signal(routine, ctx, {dest, all}, {source, all}, signal,
                           {signal_operation(routine, operation), sizeof value, value}, pe);
  else if (when == Completion::deferred && can_be_read_later(source.start()))
    api::put_signal_nbi<Byte>(routine, ctx, dest.start(), source.start(), all.block, signal, value,
                              operation, pe);
  else
    api::put_signal<Byte>(routine, ctx, dest.start(), source.start(), all.block, signal, value,
                          operation, pe);
}

void ibput(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
           const Array &source, std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
           std::size_t block, std::size_t count, int pe) {
  const Side to{dest, blocks_of(width, block, count, dest_stride)};
  const Side from{source, blocks_of(width, block, count, source_stride)};
  if (check_sides(to, from))
    api::ibput<Byte>(routine, ctx, dest.start(), source.start(), to.blocks.stride,
                     from.blocks.stride, to.blocks.block, count, pe);
  else
    put_section(routine, ctx, to, from, pe);
}

void ibget(Routine routine, std::size_t width, shmem_ctx_t ctx, const Array &dest,
           const Array &source, std::ptrdiff_t dest_stride, std::ptrdiff_t source_stride,
           std::size_t block, std::size_t count, int pe) {
  const Side to{dest, blocks_of(width, block, count, dest_stride)};
  const Side from{source, blocks_of(width, block, count, source_stride)};
  if (check_sides(to, from))
    api::ibget<Byte>(routine, ctx, dest.start(), source.start(), to.blocks.stride,
                     from.blocks.stride, to.blocks.block, count, pe);
  else
    get_section(routine, ctx, to, from, pe);
}

} // namespace weft::api::fortran
