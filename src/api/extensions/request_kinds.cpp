// Starting the requests of standard puts, gets and collectives.
#include "api/extensions/requests.hpp"

namespace weft::api {
namespace {

using runtime::Request;

struct Transfer final : Request {
  Transfer(const Operation &op, rma::Context &context)
      : Request(op.routine), context(context), outcome{op.pe, op.bytes()} {}

  bool test(Routine routine) override {
    if (is_checked())
      program::tests_request(routine, context, {&outcome.pe, 1});
    // As a quiet does, for a copy on this host.
    std::atomic_thread_fence(std::memory_order_seq_cst);
    return tracker.test();
  }
  shmemx_status_t status() const override { return outcome; }

  rma::Context &context;
  const shmemx_status_t outcome;
  rma::Tracker tracker;
};

struct Collective final : Request {
  using Request::Request;
  bool test(Routine) override { return is_done; }

  std::atomic<bool> is_done = false;
};

// A fiber makes the blocking call. It has a copy of the team, which the program may destroy
// meanwhile, under another tag, so that blocking collectives may go on beside it.
shmemx_request_t start_collective(Routine routine, shmem_team_t handle, std::size_t bytes,
                                  std::function<void(CollectiveCall &&)> make_call) {
  runtime::Runtime &runtime = running(routine);
  runtime::Team team = member_of(routine, handle);
  runtime.prepare_for_call(routine);
  team.tag = derive_tag(team.tag, 0); // Its splits count from 1.
  Entry::add_bytes(bytes);

  const auto request = std::make_shared<Collective>(routine);
  const auto started = is_checked() ? program::starts_collective(*request) : nullptr;
  const std::uint64_t queue = team.tag;
  femode_t rounding;
  fegetmode(&rounding);
  runtime.wiring.engine.start_task(
      queue, [=, team = std::move(team), site = Entry::site(), make_call = std::move(make_call)] {
        Fiber::current()->call_site = site;
        fesetmode(&rounding);
        make_call(CollectiveCall(routine, team, started.get()));
        request->is_done = true;
      });
  return runtime.requests.add(request);
}

} // namespace

shmemx_request_t request_transfer(shmem_ctx_t ctx, Operation op) {
  const auto request = std::make_shared<Transfer>(op, context(ctx));
  op.completion = Completion::deferred;
  op.tracker = is_checked() ? nullptr : &request->tracker;
  perform(ctx, op);
  return running(op.routine).requests.add(request);
}

shmemx_request_t request_barrier(Routine routine, shmem_team_t team) {
  if (is_checked()) // It completes puts under a lock, which a fiber may not hold.
    runtime::default_context().quiet_for_barrier(routine);
  return start_collective(routine, team, 0, [](CollectiveCall &&call) {
    runtime::default_context().quiet_in_background();
    call.sync();
  });
}

shmemx_request_t start_broadcast(Routine routine, shmem_team_t team, void *dest, const void *source,
                                 Elements elements, int root) {
  const bool is_root = member_of(routine, team).rank == root;
  return start_collective(
      routine, team, is_root ? elements.bytes() : 0, [=](CollectiveCall &&call) {
        call.broadcast(dest, source, elements, root, CollectiveCall::Root::gets_copy);
      });
}

shmemx_request_t start_alltoall(Routine routine, shmem_team_t team, void *dest, const void *source,
                                Elements per_pe) {
  return start_collective(routine, team, per_pe.bytes() * member_of(routine, team).members.size(),
                          [=](CollectiveCall &&call) { call.alltoall(dest, source, per_pe); });
}

shmemx_request_t start_reduce(Routine routine, shmem_team_t team, void *dest, const void *source,
                              std::size_t count, const p2p::Reduction &reduction) {
  return start_collective(
      routine, team, count * reduction.element_size,
      [=](CollectiveCall &&call) { call.reduce(dest, source, count, reduction); });
}

} // namespace weft::api
