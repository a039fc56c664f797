#include "diagnose/race/program.hpp"

#include "base/settings.hpp"
#include "diagnose/entry.hpp"
#include "diagnose/race/detector.hpp"

namespace weft::diagnose::race {
namespace {

Instrumentation *linked_hooks = nullptr;
bool has_begun = false; // Hooks that a plug-in brings after this stay idle.

// The default context's fences order stores too.
void attribute(Access &access, Instruction instruction) {
  access.kind.site = instruction.site;
  access.kind.writes = instruction.writes;
  access.kind.context = default_context;
}

} // namespace

Instrumentation *instrumentation() { return linked_hooks; }

Program::Program(Detector &detector, const rma::Paths &paths)
    : detector_(detector), paths_(paths), own_(views_of(paths.me)) {
  has_begun = true;
}

auto Program::views_of(WorldPe pe) const -> std::vector<View> {
  const auto ranges =
      pe == paths_.me ? paths_.host.own_ranges() : paths_.host.ranges_at(*paths_.host.index_of(pe));
  std::vector<View> views;
  for (std::uint32_t segment = 0; segment < memory::segment_count; ++segment)
    if (const auto begin = reinterpret_cast<Address>(ranges[segment].data());
        !ranges[segment].empty() &&
        (segment == memory::heap_segment || !paths_.segments[segment].range().empty()))
      views.push_back({{begin, begin + ranges[segment].size()}, pe, segment});
  return views;
}

void Program::note_pointer(WorldPe pe) {
  const std::vector<View> views = views_of(pe);
  const std::lock_guard guard(lock_);
  for (const View &view : views)
    neighbours_.try_emplace(view.addresses.end, view);
  has_pointers_ = true;
}

bool Program::is_symmetric(Address address) const {
  return std::ranges::any_of(own_, [&](const View &view) { return view.addresses.holds(address); });
}

auto Program::neighbours_view_at(Address address) -> std::optional<View> {
  if (!has_pointers_)
    return std::nullopt;
  const std::shared_lock guard(lock_);
  const auto next = neighbours_.upper_bound(address);
  return next != neighbours_.end() && next->second.addresses.holds(address)
             ? std::optional(next->second)
             : std::nullopt;
}

Region Program::region_at(Address address) {
  Interval gap{0, UINTPTR_MAX};
  const auto narrow_by = [&](const View &view) {
    if (view.addresses.end <= address)
      gap.begin = std::max(gap.begin, view.addresses.end);
    else
      gap.end = std::min(gap.end, view.addresses.begin);
  };
  for (const View &view : own_) {
    if (view.addresses.holds(address))
      return {view.addresses, Region::symmetric};
    narrow_by(view);
  }
  if (const auto view = neighbours_view_at(address))
    return {view->addresses, Region::neighbour};
  if (has_pointers_) {
    const std::shared_lock guard(lock_);
    for (const auto &[end, view] : neighbours_)
      narrow_by(view);
  }
  return {gap, Region::private_memory};
}

bool Program::is_caller_in_library() const { return Entry::is_open(); }
bool Program::has_private_buffers() const { return detector_.has_private_buffers(); }
Thread &Program::first_thread() { return detector_.threads.first(); }
void Program::end_thread(Thread &thread) { detector_.threads.end(thread); }
Tick Program::tick_of(const Thread &thread) { return detector_.threads.present(thread).tick; }
void Program::forget(Interval addresses) { detector_.shadow.own.forget(addresses); }
void Program::finish_reports() { detector_.finish_reports(); }

Thread &Program::begin_thread(Key created) {
  VectorClock known;
  detector_.shadow.learn_releases(paths_.me, location_of(created), 1, known);
  return detector_.threads.begin(known);
}

void Program::record(Thread &thread, Tick since, std::span<Marks> marks) {
  Access access = detector_.threads.present(thread);
  access.tick = since;
  for (auto &[instruction, page, bytes] : marks) {
    attribute(access, instruction);
    detector_.shadow.own.add(access, page, std::move(bytes));
  }
}

void Program::record(Thread &thread, Tick since, Instruction instruction, Interval addresses) {
  Access access = detector_.threads.present(thread);
  access.tick = since;
  add(std::move(access), instruction, addresses);
}

void Program::publish(Thread &thread, const void *site, Interval addresses, bool is_atomic) {
  Access access = detector_.threads.step(thread, {.target = paths_.me});
  access.kind.is_release = true;
  if (is_atomic)
    access.kind.type = {1, {}, AtomicType::processor};
  add(std::move(access), {site, true}, addresses);
}

void Program::add(Access access, Instruction instruction, Interval addresses) {
  attribute(access, instruction);
  const auto view = neighbours_view_at(addresses.begin);
  if (!view)
    return detector_.shadow.own.add(access, {addresses.begin, addresses.end - addresses.begin});
  access.kind.target = view->pe;
  detector_.shadow.tell({access, view->location_of(addresses.begin),
                         std::min(addresses.end, view->addresses.end) - addresses.begin});
}

void Program::observe(Thread &thread, Interval addresses) {
  if (const auto view = neighbours_view_at(addresses.begin))
    detector_.acquire(thread, view->pe, view->location_of(addresses.begin),
                      addresses.end - addresses.begin);
  else
    detector_.acquire(thread, addresses);
}

void Program::release(Thread &thread, Key key) {
  detector_.release(detector_.threads.step(thread, {.target = paths_.me}), location_of(key));
}

void Program::acquire(Thread &thread, Key key) {
  detector_.acquire(thread, paths_.me, location_of(key));
}

void Program::retire(Key key) { detector_.shadow.forget_key(key); }

} // namespace weft::diagnose::race

bool weft_instrument(weft::diagnose::race::Instrumentation &instrumentation) try {
  if (weft::diagnose::race::has_begun)
    return false;
  weft::diagnose::race::linked_hooks = &instrumentation;
  const auto settings = weft::Settings::from_environment();
  return settings.check && settings.check_races.value_or(true);
} catch (const weft::Error &) {
  return false; // Init will name the bad setting.
}
