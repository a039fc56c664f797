// Notices that the program has closed the library's descriptors wholesale. The library holds both
// ends of a pipe, and the watch thread, asleep on one end, wakes when the other is closed.
#pragma once

#include <functional>

namespace weft::tripwire {

// Call once. The watched descriptor gets the first free number from `least_descriptor` on, and
// `on_cut` runs on the watch thread.
void set(int least_descriptor, std::function<void()> on_cut);

// Once it is, no descriptor of PMIx's or libfabric's may be used. This makes a system call.
bool is_cut();

// The same with no system call, and so a moment later.
bool is_known_cut();

} // namespace weft::tripwire
