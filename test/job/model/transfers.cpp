// Puts and gets in each of their forms.
#include "actor.hpp"

namespace job::model {

void add_put(Dice &dice, Actor &actor, const Target &target) {
  const std::byte *data = dice.data();
  std::memcpy(target.copy(), data, target.size);
  actor.clear_way(target, Access::write);

  if (dice.one_in(8)) {
    return actor.add([=] {
      shmemx_request_t request = shmemx_ctx_request_putmem(target.ctx(), target.address(), data,
                                                           target.size, target.rank());
      shmemx_request_wait(&request, nullptr);
    });
  }
  actor.add([=, blocks = dice.one_in(2)] {
    if (!blocks)
      return shmem_ctx_putmem_nbi(target.ctx(), target.address(), data, target.size, target.rank());
    Bytes source(data, data + target.size);
    shmem_ctx_putmem(target.ctx(), target.address(), source.data(), target.size, target.rank());
    explicit_bzero(source.data(), source.size());
  });
  actor.leave_pending(target, Access::write);
}

void add_get(Dice &dice, Actor &actor, const Target &target) {
  enum Form { blocking, non_blocking, requested };
  const Form form = dice.one_in(8) ? requested : Form(dice.below(2));
  std::byte *dest = actor.buffer(target.size);
  actor.clear_way(target, Access::read);
  actor.add([=] {
    const auto call = [&](auto routine) {
      return routine(target.ctx(), dest, target.address(), target.size, target.rank());
    };
    if (form != requested)
      return call(form == blocking ? shmem_ctx_getmem : shmem_ctx_getmem_nbi);
    shmemx_request_t request = call(shmemx_ctx_request_getmem);
    shmemx_request_wait(&request, nullptr);
  });

  if (form == non_blocking)
    actor.leave_pending(target, Access::read, expect("get_nbi", target, dest, target.contents()));
  else
    actor.add(expect("get", target, dest, target.contents()));
}

void add_strided(Dice &dice, Actor &actor, const Target &target) {
  const size_t block = dice.size(target.size);
  const size_t remote_stride = block + dice.below(9), local_stride = block + dice.below(9);
  const size_t count =
      std::min<size_t>((target.size - block) / remote_stride + 1, dice.one_in(8) ? 3000 : 40);

  if (dice.one_in(2)) {
    const std::byte *data = dice.data();
    for (size_t i = 0; i < count; i++)
      std::memcpy(target.copy() + i * remote_stride, data + i * local_stride, block);
    actor.clear_way(target, Access::write);
    actor.add([=] {
      shmem_ctx_ibput8(target.ctx(), target.address(), data, remote_stride, local_stride, block,
                       count, target.rank());
    });
    return actor.leave_pending(target, Access::write);
  }

  Bytes expected(count * local_stride, blank);
  for (size_t i = 0; i < count; i++)
    std::memcpy(&expected[i * local_stride], target.copy() + i * remote_stride, block);
  std::byte *dest = actor.buffer(expected.size());
  actor.clear_way(target, Access::read);
  actor.add([=] {
    shmem_ctx_ibget8(target.ctx(), dest, target.address(), local_stride, remote_stride, block,
                     count, target.rank());
  });
  actor.add(expect("ibget", target, dest, std::move(expected)));
}

} // namespace job::model
