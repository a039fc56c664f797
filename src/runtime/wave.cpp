#include "runtime/wave.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

namespace weft::runtime {

// Not std::atomic's wait and notify, which work only within a process.
void ring_control_thread(memory::ExitSigns &signs) {
  ++signs.bell;
  syscall(SYS_futex, &signs.bell, FUTEX_WAKE, 1, nullptr, nullptr, 0);
}

void await_ring(memory::ExitSigns &signs, std::uint32_t rung) {
  syscall(SYS_futex, &signs.bell, FUTEX_WAIT, rung, nullptr, nullptr, 0);
}

void Wave::add_link(WorldPe relay) {
  const std::lock_guard guard(lock_);
  links_.push_back({relay});
}

std::vector<Wave::Link> Wave::links() {
  const std::lock_guard guard(lock_);
  return links_;
}

void Wave::ask() {
  signs_of(0).is_wanted = true;
  ring_control_thread(exit_signs_of(0));
}

void Wave::on_message(WorldPe from, Message message) {
  if (message.has_failed)
    own_.has_failed = true;
  const std::lock_guard guard(lock_);
  for (Link &link : links_)
    if (link.relay == from)
      (message.is_answer ? link.has_answered : link.has_asked) = true;
  ring_control_thread(wiring_.host.own().exit_signs());
}

// Each link carries one request and one answer at most.
void Wave::send(std::size_t link, bool is_answer) {
  std::unique_lock guard(lock_);
  if (std::exchange(is_answer ? links_[link].is_answered : links_[link].is_asked, true))
    return;
  const WorldPe relay = links_[link].relay;
  guard.unlock();
  wiring_.messenger.send(relay, kind, bytes_of(Message{index_, is_answer, own_.has_failed}));
  wiring_.engine.note_work();
}

void Wave::pass_on_request() {
  const std::vector<Link> known = links();
  const auto askers = std::ranges::count_if(known, &Link::has_asked) + (own_.is_wanted ? 1 : 0);
  if (askers == 0)
    return;
  for (std::size_t link = 0; link < known.size(); ++link)
    if (askers > (known[link].has_asked ? 1 : 0))
      send(link, false);
  if (own_.is_asked)
    return;
  // A PE that opens a file sets its own sign first, so at least one of the two sees the other's.
  for (std::size_t neighbour = 0; neighbour < wiring_.host.neighbours().size(); ++neighbour) {
    signs_of(neighbour).is_asked = true;
    if (exit_signs_of(neighbour).writable_files > 0) {
      workers_.push_back(neighbour);
      ring_control_thread(exit_signs_of(neighbour));
    }
  }
}

void Wave::pass_on_answers() {
  if (!own_.is_asked || !std::ranges::all_of(workers_, [&](std::size_t each) {
        return signs_of(each).is_done.load();
      }))
    return;
  const std::vector<Link> known = links();
  const auto silent = std::ranges::count(known, false, &Link::has_answered);
  for (std::size_t link = 0; link < known.size(); ++link)
    if (known[link].has_asked && silent == (known[link].has_answered ? 0 : 1))
      send(link, true);
  own_.is_over = silent == 0;
}

void Wave::advance() {
  const bool relays = wiring_.host.own_index() == 0;
  if (relays)
    pass_on_request();
  if (own_.is_asked && !own_.is_done) {
    if (!work_())
      signs_of(0).has_failed = true;
    own_.is_done = true;
    ring_control_thread(exit_signs_of(0));
  }
  if (relays)
    pass_on_answers();
}

} // namespace weft::runtime
