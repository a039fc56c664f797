#include "api/extensions/triggers.hpp"

#include "api/waits.hpp"

namespace weft::api {
namespace {

struct TriggeredRequest final : runtime::Request {
  TriggeredRequest(rma::Triggers &triggers, std::shared_ptr<rma::Triggered> triggered)
      : Request(triggered->op.routine), triggers(triggers), triggered(std::move(triggered)) {}

  bool test(Routine) override {
    return triggers.has_started(*triggered) && rma::test_all(triggered->trackers);
  }
  bool cancel() override { return triggers.cancel(*triggered); }
  shmemx_status_t status() const override { return {triggered->op.pe, triggered->op.bytes()}; }

  rma::Triggers &triggers;
  const std::shared_ptr<rma::Triggered> triggered;
};

} // namespace

// A bad argument is found now, while the caller's line is known.
shmemx_request_t start_when(const Operation &op, const std::uint64_t *trigger,
                            std::uint64_t threshold) {
  runtime::Runtime &runtime = running(op.routine);
  check_watchable(op.routine, trigger, 1);
  if (is_checked())
    program::passes(runtime::default_context(), op);
  const rma::Path path = runtime::default_context().path_of(op);
  Entry::add_transfer(op.bytes(), WorldPe(op.pe), path);

  const auto triggered = std::make_shared<rma::Triggered>(op, trigger, threshold);
  const auto request = std::make_shared<TriggeredRequest>(runtime.triggers, triggered);
  if (is_checked())
    program::arms(*request, *triggered);
  runtime.triggers.add(triggered);
  return runtime.requests.add(request);
}

} // namespace weft::api
