#include "base/tripwire.hpp"

#include "base/kept_descriptor.hpp"
#include "base/signals.hpp"

#include <fcntl.h>

namespace weft::tripwire {
namespace {

struct Wire {
  KeptDescriptor reader;
  KeptDescriptor writer;
};
std::atomic<Wire *> wire = nullptr;
std::atomic<bool> was_cut = false;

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
  start_thread("weft-watch", [on_cut = std::move(on_cut)] {
    char none = 0;
    TEMP_FAILURE_RETRY(read(wire.load()->reader.if_open(), &none, 1));
    was_cut = true;
    on_cut();
  }).detach();
}

bool is_cut() { return was_cut || (wire && wire.load()->writer.if_open() < 0); }

bool is_known_cut() { return was_cut; }

} // namespace weft::tripwire
