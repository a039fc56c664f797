#include "diagnose/race/vector_clock.hpp"

#include <algorithm>

namespace weft::diagnose::race {
namespace {

// Of one thread and context. Past it, the oldest is widened to cover all that came before.
constexpr std::ptrdiff_t most_narrow_facts = 12;

bool is_narrow(const Fact &fact) { return fact.reach() > Reach::fenced; }

// They are of one group.
bool implies(const Fact &wide, const Fact &fact) {
  if (wide.tick() < fact.tick() || wide.reach() == Reach::single)
    return false;
  return wide.reach() == Reach::all || wide.has_scope_of(fact) ||
         (is_narrow(wide) && wide.reach() < fact.reach() && wide.target() == fact.target());
}

} // namespace

VectorClock::VectorClock(Bytes packed) : facts_(packed.size() / sizeof(Fact)) {
  std::copy_n(packed.data(), facts_.size() * sizeof(Fact),
              reinterpret_cast<std::byte *>(facts_.data()));
}

std::span<const Fact> VectorClock::about(ThreadId thread, ContextId context) const {
  return std::ranges::equal_range(facts_, Fact(thread, context, Reach::all, {}, 0).group(), {},
                                  &Fact::group);
}

Tick VectorClock::latest_of(ThreadId thread) const {
  const std::span<const Fact> found = about(thread, no_context);
  return found.empty() ? 0 : found.front().tick();
}

void VectorClock::add(const Fact &fact) {
  facts_.insert(std::ranges::upper_bound(facts_, fact), fact);
  const auto [first, last] = std::ranges::equal_range(facts_, fact.group(), {}, &Fact::group);
  facts_.erase(tidy_group(first, last), last);
}

void VectorClock::join(const VectorClock &other) {
  std::vector<Fact> both(facts_.size() + other.facts_.size());
  const Position end = std::ranges::set_union(facts_, other.facts_, both.begin()).out;
  facts_.clear();
  for (Position first = both.begin(), last; first != end; first = last) {
    last = std::find_if(first, end, [&](const Fact &f) { return f.group() != first->group(); });
    facts_.insert(facts_.end(), first, tidy_group(first, last));
  }
}

// Drops the facts that others imply, and returns the new end.
auto VectorClock::tidy_group(Position first, Position last) -> Position {
  for (;;) {
    last = std::unique(first, last);
    for (Position fact = first; fact != last;) {
      const auto makes_needless = [&](const Fact &other) {
        return &other != &*fact && implies(other, *fact);
      };
      if (std::any_of(first, last, makes_needless))
        last = std::move(fact + 1, last, fact);
      else
        ++fact;
    }
    const Position narrow = std::find_if(first, last, is_narrow);
    if (last - narrow <= most_narrow_facts)
      return last;
    const Position oldest = std::ranges::min_element(narrow, last, {}, &Fact::tick);
    *oldest = {oldest->thread(), oldest->context(), Reach::all, {}, oldest->tick()};
    std::sort(first, last);
  }
}

} // namespace weft::diagnose::race
