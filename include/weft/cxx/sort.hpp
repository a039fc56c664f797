// Part of <shmem.hpp>: sorting across PEs.
//
// Each PE sorts its own elements. The PEs then search together for the exact places at which to cut
// them, as quickselect does, and exchange and merge the runs. Equal keys are told apart by their
// PEs, so the shares are even whatever the keys are.
#ifndef WEFT_CXX_SORT_HPP
#define WEFT_CXX_SORT_HPP

#include <weft/cxx/checkpoints.hpp>
#include <weft/cxx/table.hpp>

namespace shmem {

namespace detail {

// The key by default. In a map, it is the value.
struct last_argument {
  template <class... Arguments>
  const auto &operator()(const Arguments &...arguments) const {
    return std::get<sizeof...(Arguments) - 1>(std::tie(arguments...));
  }
};

template <class T>
using mark_of_order = decltype(std::declval<const T &>() < std::declval<const T &>());

// Before C++20, a pair or vector claims to have operator< whatever it holds.
template <class T>
constexpr bool is_ordered();
template <class T>
constexpr bool are_parts_ordered = true;
template <template <class...> class Template, class... Parts>
inline constexpr bool are_parts_ordered<Template<Parts...>> = (is_ordered<std::decay_t<Parts>>() &&
                                                               ...);

template <class T>
constexpr bool is_ordered() {
  if constexpr (has_parts<T> || is_a<std::optional, T> || is_a<std::variant, T>)
    return are_parts_ordered<T>;
  else if constexpr (has<mark_of_container, T>)
    return has<mark_of_order, T> && is_ordered<std::remove_cv_t<typename T::value_type>>();
  else
    return has<mark_of_order, T>;
}

// NaN comes last, since a sort needs an order that has no exceptions.
template <class Key>
bool precedes(const Key &left, const Key &right) {
  static_assert(is_ordered<Key>(), "the key needs operator<; or give a function that returns "
                                   "a number, a string or a std::tuple as the key");
  if constexpr (std::is_floating_point_v<Key>)
    return left < right || (__builtin_isnan(right) && !__builtin_isnan(left));
  else if constexpr (is_ordered<Key>())
    return left < right;
  return false;
}

template <class KeyOf>
auto order_by(KeyOf &key_of) {
  return [&key_of](const auto &left, const auto &right) {
    return detail::precedes(std::invoke(key_of, left), std::invoke(key_of, right));
  };
}

// A word that never decreases as the key grows.
template <class Key>
std::uint64_t word_for(Key key) {
  constexpr std::uint64_t sign = std::uint64_t{1} << 63;
  if constexpr (std::is_integral_v<Key>) {
    return static_cast<std::uint64_t>(key) ^ (std::is_signed_v<Key> ? sign : 0);
  } else {
    const double number = key;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &number, sizeof bits);
    return __builtin_isnan(number) ? UINT64_MAX : bits & sign ? ~bits : bits | sign;
  }
}

// Splits the elements by the highest digit in which their keys differ, and then each part likewise.
// The parts soon fit the cache.
template <class T, class KeyOf>
// NOLINTNEXTLINE(misc-no-recursion): each level uses up a digit.
void radix_sort(T *first, T *last, T *scratch, KeyOf &key_of) {
  constexpr std::size_t few = 48, most_parts = 1024;
  const std::size_t count = last - first;
  if (count <= few)
    return std::sort(first, last, order_by(key_of));

  const auto word_of = [&](const T &each) { return word_for(std::invoke(key_of, each)); };
  std::uint64_t least = UINT64_MAX, most = 0;
  for (const T *each = first; each != last; ++each) {
    least = std::min(least, word_of(*each));
    most = std::max(most, word_of(*each));
  }
  if (least == most)
    return;
  int shift = 0;
  while ((most - least) >> shift >= std::min(most_parts, count / 2))
    ++shift;

  std::vector<std::size_t> ends(((most - least) >> shift) + 2);
  for (const T *each = first; each != last; ++each)
    ++ends[((word_of(*each) - least) >> shift) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin()); // So far, these are the starts.
  for (const T *each = first; each != last; ++each)
    scratch[ends[(word_of(*each) - least) >> shift]++] = *each;
  std::copy_n(scratch, count, first);
  std::size_t start = 0;
  for (const std::size_t end : ends)
    radix_sort(first + std::exchange(start, end), first + end, scratch, key_of);
}

template <class T, class KeyOf>
void sort_own(std::vector<T> &elements, KeyOf &key_of) {
  using Key = std::decay_t<std::invoke_result_t<KeyOf &, const T &>>;
  constexpr std::size_t largest_for_radix = 32;
  if constexpr (std::is_arithmetic_v<Key> && sizeof(Key) <= 8 && sizeof(T) <= largest_for_radix &&
                std::is_trivially_copy_constructible_v<T> && !std::is_same_v<T, bool>) {
    std::vector<T> scratch = elements;
    radix_sort(elements.data(), elements.data() + elements.size(), scratch.data(), key_of);
  } else {
    std::sort(elements.begin(), elements.end(), order_by(key_of));
  }
}

// Finds where each PE's share begins among this PE's sorted elements. The cuts are all sought at
// once, and each vector here has an entry for each of them.
template <class T, class Order>
class cut_search {
  using counts = std::vector<std::size_t>;

public:
  cut_search(const team &over, const std::vector<T> &sorted, Order order)
      : over_(over), sorted_(sorted), order_(order), pes_(over.n_pes()),
        total_(shmem::reduce<op::sum>(over, sorted.size())), low_(pes_), high_(pes_, sorted.size()),
        equal_(pes_), wanted_(pes_) {
    high_[0] = 0;
  }

  // The last entry is the end of the last share.
  counts run() {
    for (std::uint64_t round = 1; narrow(choose_pivots(round)); ++round) {
    }
    counts cuts = low_;
    const counts on_lower_pes = sums_before(equal_);
    for (std::size_t cut = 0; cut < pes_; ++cut)
      cuts[cut] += std::min(equal_[cut], wanted_[cut] - std::min(wanted_[cut], on_lower_pes[cut]));
    cuts.push_back(sorted_.size());
    return cuts;
  }

private:
  using pivots = std::vector<std::pair<std::size_t, T>>; // Each with the number of its cut.

  counts sums(counts own) const {
    shmem::reduce<op::sum>(over_, own, own);
    return own;
  }
  counts sums_before(const counts &own) const {
    counts before(own.size());
    sum_exscan(over_, before, own);
    return before;
  }

  // For each cut, a random one of the elements that could still lie on either side of it.
  std::vector<pivots> choose_pivots(std::uint64_t round) const {
    counts open(pes_);
    std::transform(high_.begin(), high_.end(), low_.begin(), open.begin(), std::minus());
    const counts all = sums(open), before = sums_before(open);
    pivots own;
    for (std::size_t cut = 0; cut < pes_; ++cut) {
      const std::size_t chosen = scramble(round * pes_ + cut) % std::max<std::size_t>(all[cut], 1);
      if (before[cut] <= chosen && chosen < before[cut] + open[cut])
        own.emplace_back(cut, sorted_[low_[cut] + chosen - before[cut]]);
    }
    return gather_encoded(over_, own);
  }

  // Returns false if there were none.
  bool narrow(const std::vector<pivots> &from_each_pe) {
    counts cuts, own_ranks; // For each pivot, the elements below it and those not above it.
    for (const pivots &some : from_each_pe)
      for (const auto &[cut, pivot] : some) {
        const auto [first, last] = std::equal_range(sorted_.begin() + low_[cut],
                                                    sorted_.begin() + high_[cut], pivot, order_);
        cuts.push_back(cut);
        own_ranks.push_back(first - sorted_.begin());
        own_ranks.push_back(last - sorted_.begin());
      }
    const counts ranks = sums(own_ranks);
    for (std::size_t index = 0; index < cuts.size(); ++index) {
      const std::size_t cut = cuts[index], target = start_of_share(total_, cut, pes_);
      const std::size_t below = 2 * index, not_above = below + 1;
      if (target < ranks[below]) {
        high_[cut] = own_ranks[below];
      } else if (target > ranks[not_above]) {
        low_[cut] = own_ranks[not_above];
      } else {
        low_[cut] = high_[cut] = own_ranks[below];
        equal_[cut] = own_ranks[not_above] - own_ranks[below];
        wanted_[cut] = target - ranks[below];
      }
    }
    return !cuts.empty();
  }

  const team &over_;
  const std::vector<T> &sorted_;
  Order order_;
  std::size_t pes_;
  std::size_t total_;
  counts low_, high_; // The cut lies between these.
  counts equal_;      // If it falls among equal keys: how many of those this PE has,
  counts wanted_;     // and how many of all PEs' belong before it.
};

// Replaces the elements by the runs that the PEs send here. Returns where those begin and end.
template <class T>
std::vector<std::size_t> exchange_runs(const team &over, std::vector<T> &elements,
                                       const std::vector<std::size_t> &cuts) {
  std::vector<std::size_t> bounds{0};
  if constexpr (is_copied_in_bulk<T> && alignof(T) <= alignof(std::max_align_t)) {
    std::vector<span<T>> runs;
    for (int pe = 0; pe < over.n_pes(); ++pe)
      runs.push_back({elements.data() + cuts[pe], elements.data() + cuts[pe + 1]});
    const received<T> all = shmem::exchange(over, runs);
    elements.assign(all.begin(), all.end());
    for (int pe = 0; pe < over.n_pes(); ++pe)
      bounds.push_back(bounds.back() + all.from(pe).size());
  } else {
    const received<char> all = exchange_encoded(over, [&](writer &out, int pe) {
      out.write_length(cuts[pe + 1] - cuts[pe]);
      for (std::size_t index = cuts[pe]; index < cuts[pe + 1]; ++index)
        detail::encode<T>(out, elements[index]);
    });
    elements.clear();
    for (reader in({all.data(), all.size()}); in.left() > 0; bounds.push_back(elements.size()))
      for (std::uint64_t count = in.read_length(); count > 0; --count)
        elements.push_back(decode<T>(in));
  }
  return bounds;
}

template <class T, class KeyOf>
void sort_across(const team &over, std::vector<T> &elements, KeyOf &key_of) {
  sort_own(elements, key_of);
  const std::size_t pes = over.n_pes();
  if (pes == 1)
    return;
  const auto order = order_by(key_of);
  cut_search search(over, elements, order);
  const auto bounds = exchange_runs(over, elements, search.run());
  const auto run = [&](std::size_t pe) { return elements.begin() + bounds[std::min(pe, pes)]; };
  for (std::size_t width = 1; width < pes; width *= 2)
    for (std::size_t pe = 0; pe + width < pes; pe += 2 * width)
      std::inplace_merge(run(pe), run(pe + width), run(pe + 2 * width), order);
}

} // namespace detail

// Afterwards the vectors are in order from the first PE to the last, and differ in length by at
// most one. `key_of` is a function of an element, or a pointer to a member.
template <class T, class KeyOf = detail::last_argument>
WEFT_OVERLOAD void sort(const team &over, std::vector<T> &elements, KeyOf key_of = {}) {
  const detail::user_call call;
  constexpr bool gives_key = std::is_invocable_v<KeyOf &, const T &>;
  static_assert(gives_key, "sort needs a function that takes one element and returns its key, and "
                           "not one that compares two elements");
  if constexpr (gives_key && detail::is_encodable<T>)
    detail::sort_across(over, elements, key_of);
}

} // namespace shmem

#endif
