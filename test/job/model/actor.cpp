#include "actor.hpp"

namespace job::model {

Actor::Actor(Model &model, int pe, bool is_main) : pe(pe), is_main(is_main), dice_(model.dice) {
  static constexpr long options[] = {0, SHMEM_CTX_SERIALIZED, SHMEM_CTX_PRIVATE};
  contexts_.push_back({&model.world(), std::nullopt});
  for (size_t more = dice_.below(3); more > 0; more--)
    if (const Team &team = dice_.one_in(2) ? model.world() : dice_.pick(model.teams); team.has(pe))
      contexts_.push_back({&team, dice_.pick(options), dice_.one_in(3)});
}

// Mostly the same one as last time, or few accesses would be ordered by a fence alone.
Target Actor::aim_at(Range range, int pe) {
  Context *context =
      pending_.empty() || dice_.one_in(6) ? &dice_.pick(contexts_) : pending_.back().target.context;
  return {range, pe, context->team->has(pe) ? context : contexts_.data()};
}

void Actor::add(Step step) {
  if (pe == me() && step)
    steps_.push_back(std::move(step));
}

void Actor::leave_pending(const Target &target, Access access, Step check) {
  pending_.push_back({target, access, std::move(check)});
}

void Actor::fence(Context *context) {
  add([context] { shmem_ctx_fence(context->handle); });
  for (Pending &pending : pending_)
    pending.is_fenced |= pending.target.context == context;
}

void Actor::quiet(Target target) {
  const bool covers_all = dice_.one_in(2);
  add([=, rank = target.rank()] {
    covers_all ? shmem_ctx_quiet(target.ctx()) : shmem_ctx_pe_quiet(target.ctx(), &rank, 1);
  });
  pending_.remove_if([&](const Pending &pending) {
    const bool is_covered =
        pending.target.context == target.context && (covers_all || pending.target.pe == target.pe);
    if (is_covered)
      add(pending.check);
    return is_covered;
  });
}

void Actor::clear_way(const Target &target, Access access) {
  for (auto earlier = pending_.begin(); earlier != pending_.end();) {
    const bool conflicts = earlier->target.pe == target.pe && earlier->target.overlaps(target) &&
                           (access == Access::write || earlier->access == Access::write);
    const bool fence_will_do =
        access == earlier->access && earlier->target.context == target.context;
    if (conflicts && (!fence_will_do || dice_.one_in(16))) {
      quiet(earlier->target);
      earlier = pending_.begin();
      continue;
    }
    if (conflicts && !earlier->is_fenced)
      fence(target.context);
    ++earlier;
  }
}

void Actor::complete(const Target &target) {
  clear_way({target, target.pe, nullptr}, Access::write);
}

void Actor::run() {
  for (Context &context : contexts_) {
    if (context.options) {
      ASSERT_EQ(shmem_team_create_ctx(context.team->handle, *context.options, &context.handle), 0);
    }
    if (context.is_in_session)
      shmem_ctx_session_start(context.handle, SHMEM_CTX_SESSION_BATCH, nullptr, 0);
  }

  for (const Step &step : steps_)
    step();

  for (const Context &context : contexts_) {
    if (context.is_in_session)
      shmem_ctx_session_stop(context.handle);
    context.options ? shmem_ctx_destroy(context.handle) : shmem_quiet();
  }
  for (const Pending &pending : pending_)
    if (pending.check)
      pending.check();
}

Actor::Step expect(const char *routine, const Target &target, const void *buffer, Bytes expected) {
  return [=, expected = std::move(expected)] {
    EXPECT_TRUE(holds(buffer, expected.data(), expected.size()))
        << "after " << routine << " at offset " << target.offset << " on PE " << target.pe;
  };
}

} // namespace job::model
