#include "base/watch_thread.hpp"

#include "base/kept_descriptor.hpp"
#include "base/signals.hpp"

#include <sys/eventfd.h>

#include <mutex>

namespace weft {
namespace {

struct Watches {
  std::mutex lock;
  std::vector<Watch *> all;
  const KeptDescriptor wake_up{
      Descriptor(check_system(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "create an event"))};
};
std::atomic<Watches *> started_watches = nullptr;

void sleep_and_look(Watches &watches) {
  std::unique_lock guard(watches.lock);
  const std::vector<Watch *> all = watches.all;
  guard.unlock();

  std::vector<pollfd> descriptors{{watches.wake_up.if_open(), POLLIN, 0}};
  std::vector<std::size_t> starts{1};
  auto deadline = Clock::time_point::max();
  for (Watch *watch : all) {
    deadline = std::min(deadline, watch->before_sleep(descriptors).value_or(deadline));
    starts.push_back(descriptors.size());
  }

  const timespec timeout = to_timespec(std::max(deadline - Clock::now(), Clock::duration{}));
  ppoll(descriptors.data(), descriptors.size(), &timeout, nullptr);
  if (eventfd_t count = 0; descriptors[0].revents)
    eventfd_read(watches.wake_up.if_open(), &count);

  for (std::size_t index = 0; index < all.size(); ++index)
    all[index]->after_sleep(
        std::span(descriptors).subspan(starts[index], starts[index + 1] - starts[index]));
}

} // namespace

void add_watch(Watch &watch) {
  static Watches &watches = []() -> Watches & {
    Watches &made = *(started_watches = new Watches);
    start_thread("weft-watch", [&made] {
      for (;;)
        sleep_and_look(made);
    }).detach();
    return made;
  }();
  const std::lock_guard guard(watches.lock);
  watches.all.push_back(&watch);
  wake_watch_thread();
}

void wake_watch_thread() {
  if (const Watches *watches = started_watches)
    eventfd_write(watches->wake_up.if_open(), 1);
}

} // namespace weft
