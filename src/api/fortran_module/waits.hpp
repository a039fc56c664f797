// Waits and tests on arrays and sections. Positions count from 1, and 0 means none.
#pragma once

#include "api/fortran_module/array.hpp"
#include "api/waits.hpp"

namespace weft::api::fortran {

// The arguments of a C routine that watches the same variables. No copy can stand in for them, so
// a section with gaps becomes the whole range that it lies in, with the gaps excluded.
template <class T>
class Watched {
public:
  Watched(Routine routine, const Array &variables, std::size_t count, const Array &status)
      : routine_(routine), first_(reinterpret_cast<const T *>(variables.start())), count_(count),
        range_(count) {
    variables.check_holds({bytes_in<T>(count)});
    if (!variables.is_contiguous() && count > 0)
      find_slots(variables);
    if (status.is_present())
      excluded_ = spread(Packed(status, {bytes_in<int>(count)}).data<int>(), 1);
    else if (!slots_.empty())
      excluded_ = spread(std::vector<int>(count).data(), 1);
  }

  // Calls `routine` as C's wait_until_all is called. The bound is a value or an Array.
  auto call(auto routine, int comparison, const auto &bound, auto... indices) const {
    const int *excluded = excluded_.empty() ? nullptr : excluded_.data();
    if constexpr (std::is_same_v<decltype(bound), const Array &>) {
      const std::vector<T> bounds = spread(Packed(bound, {bytes_in<T>(count_)}).data<T>(), T{});
      return routine(routine_, first_, range_, indices..., excluded, comparison, bounds.data());
    } else {
      return routine(routine_, first_, range_, indices..., excluded, comparison, bound);
    }
  }

  int call_for_any(auto routine, int comparison, const auto &bound) const {
    const std::size_t slot = call(routine, comparison, bound);
    if (slot == WatchSet<T>::none)
      return 0;
    const std::size_t index =
        slots_.empty() ? slot : std::ranges::find(slots_, slot) - slots_.begin();
    return static_cast<int>(index + 1);
  }

  int call_for_some(auto routine, const Array &positions, int comparison, const auto &bound) const {
    Packed packed(positions, {bytes_in<int>(count_)});
    std::vector<std::size_t> met(count_);
    met.resize(call(routine, comparison, bound, met.data()));
    int found = 0;
    for (std::size_t index = 0; index < count_; ++index)
      if (std::ranges::binary_search(met, slot_of(index)))
        packed.data<int>()[found++] = static_cast<int>(index + 1);
    packed.write_back();
    return found;
  }

private:
  void find_slots(const Array &variables) {
    std::vector<const std::byte *> addresses(count_);
    for (std::size_t index = 0; index < count_; ++index)
      addresses[index] = variables.address_of(index * sizeof(T));
    const auto [lowest, highest] = std::ranges::minmax(addresses);
    first_ = reinterpret_cast<const T *>(lowest);
    range_ = (highest - lowest) / sizeof(T) + 1;
    for (const std::byte *address : addresses) {
      if ((address - lowest) % sizeof(T) != 0)
        fail(routine_, "the elements of ivars must be aligned to their size");
      slots_.push_back((address - lowest) / sizeof(T));
    }
  }

  std::size_t slot_of(std::size_t index) const { return slots_.empty() ? index : slots_[index]; }

  // From a value for each variable to a value for each slot of the range.
  template <class Value>
  std::vector<Value> spread(const Value *values, Value in_gaps) const {
    std::vector<Value> result(range_, in_gaps);
    for (std::size_t index = 0; index < count_; ++index)
      result[slot_of(index)] = values[index];
    return result;
  }

  Routine routine_;
  const T *first_;
  std::size_t count_;
  std::size_t range_;
  std::vector<std::size_t> slots_; // Where each variable is in the range. Empty if it has no gaps.
  std::vector<int> excluded_;
};

template <class T>
void wait_until_all(Routine routine, const Array &variables, std::size_t count, const Array &status,
                    const auto &...condition) {
  Watched<T>(routine, variables, count, status)
      .call([](auto... all) { api::wait_until_all<T>(all...); }, condition...);
}

template <class T>
int test_all(Routine routine, const Array &variables, std::size_t count, const Array &status,
             const auto &...condition) {
  return Watched<T>(routine, variables, count, status)
      .call([](auto... all) { return api::test_all<T>(all...); }, condition...);
}

template <class T>
int wait_until_any(Routine routine, const Array &variables, std::size_t count, const Array &status,
                   const auto &...condition) {
  return Watched<T>(routine, variables, count, status)
      .call_for_any([](auto... all) { return api::wait_until_any<T>(all...); }, condition...);
}

template <class T>
int test_any(Routine routine, const Array &variables, std::size_t count, const Array &status,
             const auto &...condition) {
  return Watched<T>(routine, variables, count, status)
      .call_for_any([](auto... all) { return api::test_any<T>(all...); }, condition...);
}

template <class T>
int wait_until_some(Routine routine, const Array &variables, std::size_t count,
                    const Array &positions, const Array &status, const auto &...condition) {
  return Watched<T>(routine, variables, count, status)
      .call_for_some([](auto... all) { return api::wait_until_some<T>(all...); }, positions,
                     condition...);
}

template <class T>
int test_some(Routine routine, const Array &variables, std::size_t count, const Array &positions,
              const Array &status, const auto &...condition) {
  return Watched<T>(routine, variables, count, status)
      .call_for_some([](auto... all) { return api::test_some<T>(all...); }, positions,
                     condition...);
}

} // namespace weft::api::fortran
