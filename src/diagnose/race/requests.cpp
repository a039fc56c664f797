#include "diagnose/race/requests.hpp"

#include "diagnose/race/transfer.hpp"
#include "runtime/runtime.hpp"

namespace weft::diagnose::race {
namespace {

// `raiser` is the thread to suspect if the word has risen with no write that carries order.
VectorClock known_at_firing(Detector &detector, const Access &arming, Address word,
                            const Thread *raiser) {
  VectorClock armed;
  learn_issue(armed, arming);
  VectorClock known = armed;
  detector.shadow.learn_releases({word, word + sizeof(std::uint64_t)}, known);
  if (raiser && known == armed) // It was a plain store.
    learn_issue(known, detector.threads.present(*raiser));
  return known;
}

} // namespace

// The operation's accesses begin when it fires. They come after its arming and after the writes
// that have raised its trigger, and the arming thread's later quiets do not cover them. So each is
// given to a thread of its own, which lives for one step.
void follow_trigger(Detector &detector, runtime::Request &request, rma::Triggered &triggered) {
  const auto started =
      detector.follow(request, {.target = WorldPe(triggered.op.pe), .context = default_context});
  const bool is_due = __atomic_load_n(triggered.word, __ATOMIC_SEQ_CST) >= triggered.threshold;
  const Thread *raiser = is_due ? nullptr : &detector.caller_before_reading();

  triggered.before_start = [&detector, &triggered, started, raiser] {
    Access &access = started->access;
    const Kind armed = access.kind;
    Thread &own = detector.threads.begin(
        known_at_firing(detector, access, reinterpret_cast<Address>(triggered.word), raiser));
    access = detector.threads.step(
        own, {armed.routine, armed.site, Step::write, armed.target, armed.context});
    access.kind.is_deferred = true;
    detector.threads.end(own);
    Transfer(detector, runtime::default_context(), triggered.op, access)
        .announce(Transfer::Stage::whole);
  };
}

// Only at the end is it known which bytes were written, and after what.
void follow_receive(Detector &detector, runtime::Request &request,
                    const p2p::StartedReceive &receive) {
  const auto started = detector.follow(request);
  request.on_retire = [&detector, &receive, started, complete = std::move(request.on_retire)] {
    if (const p2p::PostedReceive &posted = receive.posted; receive.is_done) {
      VectorClock clock = *started->access.clock;
      detector.shadow.learn_releases(
          detector.paths.me, location_of(Detector::key_of_mail(posted.envelope.from, posted.tag)),
          1, clock);
      started->access.clock = std::make_shared<VectorClock>(std::move(clock));
      detector.add_buffer(started->access, Use::write,
                          extent_of(posted.into.first(posted.envelope.size)));
    }
    complete();
  };
}

} // namespace weft::diagnose::race
