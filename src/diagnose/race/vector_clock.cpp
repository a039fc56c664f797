#include "diagnose/race/vector_clock.hpp"

#include <algorithm>
#include <cstring>

namespace weft::diagnose::race {
namespace {

// Of one thread and context. Past it, the oldest is widened to cover all that came before.
constexpr std::ptrdiff_t most_narrow_facts = 12;

bool is_narrow(const Fact &fact) { return fact.reach() > Reach::fenced; }

auto group_of(auto &facts, const Fact &member) {
  return std::equal_range(facts.begin(), facts.end(), member,
                          [](const Fact &a, const Fact &b) { return a.group() < b.group(); });
}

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

bool VectorClock::is_packed_as(Bytes other) const {
  return other.size() == packed().size() &&
         (other.empty() || std::memcmp(other.data(), facts_.data(), other.size()) == 0);
}

std::span<const Fact> VectorClock::about(ThreadId thread, ContextId context) const {
  const auto [first, last] = group_of(facts_, {thread, context, Reach::all, {}, 0});
  return {first, last};
}

Tick VectorClock::latest_of(ThreadId thread) const {
  const std::span<const Fact> found = about(thread, no_context);
  return found.empty() ? 0 : found.front().tick();
}

void VectorClock::add(const Fact &fact) {
  facts_.insert(std::ranges::upper_bound(facts_, fact), fact);
  const auto [first, last] = group_of(facts_, fact);
  facts_.erase(tidy_group(first, last), last);
}

void VectorClock::join(const VectorClock &other) {
  std::vector<Fact> both(facts_.size() + other.facts_.size());
  const Position end = std::ranges::set_union(facts_, other.facts_, both.begin()).out;
  // A group that has all come from one of the two is tidy already.
  const auto has_all = [](const std::vector<Fact> &facts, Position first, Position last) {
    const auto [begin, end] = group_of(facts, *first);
    return end - begin == last - first;
  };
  Position kept = both.begin();
  for (Position first = both.begin(), last; first != end; first = last) {
    last = std::find_if(first, end, [&](const Fact &f) { return f.group() != first->group(); });
    const bool is_tidy =
        last - first == 1 || has_all(facts_, first, last) || has_all(other.facts_, first, last);
    kept = std::move(first, is_tidy ? last : tidy_group(first, last), kept);
  }
  facts_.assign(both.begin(), kept);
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
