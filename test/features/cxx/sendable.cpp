// Only compiled: which types shmem.hpp takes for views, in C++17 and later.
#include <shmem.hpp>

#include <bitset>
#include <chrono>
#include <complex>
#include <map>
#include <string_view>
#include <vector>
#if __cplusplus >= 202002L
#include <span>
#endif
#if __cplusplus >= 202002L && !defined(__clang__) // clang 14 cannot compile libstdc++'s adaptors.
#include <ranges>
#endif

template <class T>
struct Holder {
  int before;
  char name[8];
  T held;
  std::optional<double> after;
};

using shmem::detail::holds_view;

template <class T, bool Expected>
constexpr bool is_judged() {
  static_assert(holds_view<T> == Expected);
  static_assert(holds_view<const T[2][3]> == Expected);
  static_assert(holds_view<std::array<T, 2>> == Expected);
  static_assert(holds_view<std::optional<T>> == Expected);
  static_assert(holds_view<std::pair<const int, T>> == Expected);
  static_assert(holds_view<std::variant<int, std::tuple<T>>> == Expected);
  static_assert(holds_view<Holder<T>> == Expected);
  static_assert(holds_view<Holder<Holder<T>>> == Expected);
  static_assert(holds_view<Holder<std::optional<Holder<T>>>> == Expected);
  return true;
}
template <class... Types>
constexpr bool are_views = (is_judged<Types, true>() && ...);
template <class... Types>
constexpr bool are_values = (is_judged<Types, false>() && ...);

static_assert(
    are_views<std::string_view, std::wstring_view, const char *, std::error_code,
              std::reference_wrapper<int>, std::initializer_list<int>, std::vector<int>::iterator,
              std::map<int, int>::const_iterator, shmem::received<int>::part>);
#if __cplusplus >= 202002L
static_assert(are_views<std::span<int>, std::span<const int, 3>>);
#endif
#if __cplusplus >= 202002L && !defined(__clang__)
static_assert(are_views<std::ranges::subrange<const int *>, std::ranges::ref_view<const int[3]>>);
#endif

class ShortText {
public:
  ShortText(std::string_view text);
  operator std::string_view() const;
  const char *begin() const;
  const char *end() const;
  const char *data() const { return letters_; }
  std::size_t size() const;

private:
  char letters_[16];
};
struct Node {
  Node *next; // For its owner to follow, or for shmemx_addr_from_pe.
  int pe;
  unsigned flags : 3;
  char large[1000];
};
struct Empty {};
union Either {
  long whole;
  double real;
};

static_assert(are_values<char, shmem::op, long *, void *, std::complex<double>, std::bitset<9>,
                         std::chrono::seconds, std::array<char, 64>, ShortText, Node, Empty, Either,
                         shmemx_region_t>);

void accepted(shmem::symmetric_array<Node *> &links, const std::vector<std::string_view> &texts) {
  shmem::put(links.data(), links, 0);
  shmem::send(texts[0], 0);
  shmem::exchange(shmem::team::world(), texts);
  const shmem::remote call([](const Node &, ShortText, std::array<char, 8>, std::optional<int>) {});
}
