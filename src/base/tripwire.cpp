#include "base/tripwire.hpp"

#include "base/error.hpp"
#include "base/kept_descriptor.hpp"
#include "base/watch_thread.hpp"

#include <fcntl.h>

namespace weft::tripwire {
namespace {

struct Wire {
  KeptDescriptor reader;
  KeptDescriptor writer;
};
std::atomic<Wire *> wire = nullptr;
std::atomic<bool> was_cut = false;

class Alarm final : public Watch {
public:
  explicit Alarm(std::function<void()> on_cut) : on_cut_(std::move(on_cut)) {}

  std::optional<Clock::time_point> before_sleep(std::vector<pollfd> &descriptors) override {
    if (was_cut)
      return std::nullopt;
    descriptors.push_back({wire.load()->reader.if_open(), POLLIN, 0});
    return descriptors.back().fd < 0 ? std::optional(Clock::now()) : std::nullopt;
  }

  void after_sleep(std::span<const pollfd> descriptors) override {
    if (descriptors.empty() || (descriptors[0].fd >= 0 && !descriptors[0].revents))
      return;
    was_cut = true;
    on_cut_();
  }

private:
  const std::function<void()> on_cut_;
};

} // namespace

void set(int least_descriptor, std::function<void()> on_cut) {
  int ends[2];
  check_system(pipe2(ends, O_CLOEXEC), "make a pipe");
  wire = new Wire{KeptDescriptor(Descriptor(ends[0])), {}};
  wire.load()->writer = KeptDescriptor(Descriptor(ends[1]), least_descriptor);

  // A child's copy of the pipe would keep it whole.
  pthread_atfork(nullptr, nullptr, [] {
    was_cut = is_cut();
    delete wire.exchange(nullptr);
  });
  add_watch(*new Alarm(std::move(on_cut)));
}

bool is_cut() { return was_cut || (wire && wire.load()->writer.if_open() < 0); }

bool is_known_cut() { return was_cut; }

} // namespace weft::tripwire
