#include "runtime/leftovers.hpp"

#include "rma/watch.hpp"

namespace weft::runtime {
namespace {

// "1 message was", or "2 messages were".
std::string count_with_verb(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? " was" : "s were");
}

} // namespace

void end_triggers(Routine routine, rma::Triggers &triggers) {
  const rma::Triggers::List withdrawn = triggers.withdraw_all();
  if (withdrawn.empty())
    return;
  const rma::Triggered &first = *withdrawn.front();
  report(routine,
         fmt::format("warning: {} withdrawn and never fired, such as {} to PE {}, whose trigger is "
                     "{} and had to reach {}; wait for each request, or cancel it",
                     count_with_verb(withdrawn.size(), "triggered operation"), first.op.routine,
                     first.op.pe, rma::load(first.word), first.threshold));
}

void report_unreceived(Routine routine, p2p::Receiver &receiver) {
  if (const auto [count, example] = receiver.count_unreceived(am::Traffic::message); count > 0)
    report(routine,
           fmt::format("warning: {} never received, such as one of {} bytes from PE {}; "
                       "receive every message before the PE ends",
                       count_with_verb(count, "message"), example.size, number(example.from)));
  if (const auto [count, example] = receiver.count_unreceived(am::Traffic::notice); count > 0)
    report(routine, fmt::format("warning: {} never received, such as one from PE {}; take every "
                                "notice with shmemx_notify_wait before the PE ends",
                                count_with_verb(count, "notice"), number(example.from)));
}

} // namespace weft::runtime
