// Part of <shmem.hpp>: the library, and the objects that own its handles.
#ifndef WEFT_CXX_OBJECTS_HPP
#define WEFT_CXX_OBJECTS_HPP

#include <shmemx.h>
#include <weft/cxx/sendable.hpp>
#include <weft/cxx/support.h>
#include <weft/unwinding.h>

#include <cstddef>
#include <exception>
#include <iterator>
#include <new>
#include <stdexcept>
#include <type_traits>
#include <utility>

// For a class whose destructor makes calls. It must be inlined, so that reports find the program.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a class's name.
#define WEFT_MOVABLE(Class)                                                                        \
  Class(Class &&) noexcept = default;                                                              \
  WEFT_OVERLOAD Class &operator=(Class &&) noexcept = default;                                     \
  WEFT_OVERLOAD ~Class() = default
// NOLINTEND(bugprone-macro-parentheses)

namespace shmem {

// Initialises the library for its lifetime. Declare it before the objects that need the library.
class runtime {
public:
  WEFT_OVERLOAD runtime() { shmem_init(); }
  WEFT_OVERLOAD explicit runtime(int thread_level) { shmem_init_thread(thread_level, nullptr); }
  WEFT_OVERLOAD runtime(const shmemx_init_attr_t &attr, int thread_level) {
    shmemx_init_attr(&attr, thread_level, nullptr);
  }
  WEFT_OVERLOAD ~runtime() {
    std::uncaught_exceptions() > 0 ? weft_finalize_later() : shmem_finalize();
  }
  runtime(const runtime &) = delete;
  runtime &operator=(const runtime &) = delete;
};

WEFT_OVERLOAD int my_pe() { return shmem_my_pe(); }
WEFT_OVERLOAD int n_pes() { return shmem_n_pes(); }
WEFT_OVERLOAD void fence() { shmem_fence(); }
WEFT_OVERLOAD void quiet() { shmem_quiet(); }
WEFT_OVERLOAD void barrier_all() { shmem_barrier_all(); }
WEFT_OVERLOAD void sync_all() { shmem_sync_all(); }
WEFT_OVERLOAD void progress() { shmemx_progress(); }
[[noreturn]] WEFT_OVERLOAD void global_exit(int status) { shmem_global_exit(status); }

namespace detail {

// Owns a handle whose null value is the invalid one.
template <class Handle, void (*Destroy)(Handle)>
class owner {
public:
  owner() = default;
  WEFT_OVERLOAD explicit owner(Handle handle) : handle_(handle) {}
  WEFT_OVERLOAD owner(owner &&other) noexcept : handle_(std::exchange(other.handle_, Handle())) {}
  WEFT_OVERLOAD owner &operator=(owner &&other) noexcept {
    const owner old(std::exchange(handle_, std::exchange(other.handle_, Handle())));
    return *this;
  }
  WEFT_OVERLOAD ~owner() {
    if (handle_)
      Destroy(handle_);
  }

  WEFT_OVERLOAD Handle get() const { return handle_; }
  WEFT_OVERLOAD explicit operator bool() const { return handle_ != Handle(); }

protected:
  Handle handle_ = Handle();
};

WEFT_OVERLOAD void destroy_team(shmem_team_t team) {
  if (team != SHMEM_TEAM_WORLD && team != SHMEM_TEAM_SHARED)
    shmem_team_destroy(team);
}

WEFT_OVERLOAD void free_block(void *block) {
  std::uncaught_exceptions() > 0 ? weft_free_later(block) : shmem_free(block);
}

WEFT_OVERLOAD void finish_request(shmemx_request_t request) {
  if (shmemx_request_cancel(&request) == 0)
    shmemx_request_wait(&request, nullptr);
}

// A parameter of this type takes no part in deduction, so an int literal suits a long.
template <class T>
using same = std::common_type_t<T>;

template <class Range>
using element_of =
    std::remove_cv_t<std::remove_pointer_t<decltype(std::data(std::declval<Range &>()))>>;

// `T` is the type at the symmetric end.
template <class T, class Range>
WEFT_OVERLOAD std::size_t bytes_of(const Range &range) {
  static_assert(std::is_same_v<T, element_of<const Range>>, "the two ends must have one type");
  return std::size(range) * size_of<T>;
}

template <class Range>
WEFT_OVERLOAD std::size_t bytes_in(const Range &range) {
  return bytes_of<element_of<const Range>>(range);
}

template <class T>
constexpr bool has_typed_routines =
    std::is_arithmetic_v<T> && !is_one_of<T, bool, wchar_t, char16_t, char32_t>;

// A T from the bytes that `fill` writes. It need have no default constructor.
template <class T, class Fill>
WEFT_OVERLOAD T filled(Fill fill) {
  alignas(T) unsigned char bytes[size_of<T>];
  fill(bytes);
  return *std::launder(reinterpret_cast<T *>(bytes));
}

// For a function of the layer that is not inlined as a whole. Reports then give the program's line
// for the calls that the function makes, and not the header's.
class user_call {
public:
  WEFT_OVERLOAD user_call() : is_outermost_(weft_enter_header() != 0) {}
  user_call(const user_call &) = delete;
  user_call &operator=(const user_call &) = delete;
  WEFT_OVERLOAD ~user_call() {
    if (is_outermost_)
      weft_leave_header();
  }

private:
  bool is_outermost_;
};

WEFT_OVERLOAD void require(bool fits, const char *complaint) {
  if (!fits)
    throw std::length_error(complaint);
}

} // namespace detail

// Making one and destroying it are collective. It is false on a PE that is not a member.
class team : public detail::owner<shmem_team_t, detail::destroy_team> {
public:
  using owner::owner;

  WEFT_OVERLOAD static team world() { return team(SHMEM_TEAM_WORLD); }
  WEFT_OVERLOAD static team shared() { return team(SHMEM_TEAM_SHARED); }

  // Only the listed PEs need call this.
  template <class Range>
  WEFT_OVERLOAD static team of(const Range &pes) {
    shmem_team_t made;
    shmemx_team_create(std::data(pes), static_cast<int>(std::size(pes)), nullptr, 0, &made);
    return team(made);
  }

  WEFT_OVERLOAD team split_strided(int start, int stride, int size) const {
    shmem_team_t made;
    if (shmem_team_split_strided(get(), start, stride, size, nullptr, 0, &made) != 0)
      throw std::invalid_argument("shmem::team::split_strided: the team lacks those PEs");
    return team(made);
  }
  WEFT_OVERLOAD team split_color(int color, int key = 0) const {
    shmem_team_t made;
    if (shmemx_team_split_color(get(), color, key, nullptr, 0, &made) != 0)
      throw std::invalid_argument("shmem::team::split_color: this PE is not in the team");
    return team(made);
  }

  WEFT_OVERLOAD int my_pe() const { return shmem_team_my_pe(get()); }
  WEFT_OVERLOAD int n_pes() const { return shmem_team_n_pes(get()); }
  WEFT_OVERLOAD int translate_pe(int pe, const team &to) const {
    return shmem_team_translate_pe(get(), pe, to.get());
  }
  WEFT_OVERLOAD void sync() const { shmem_team_sync(get()); }
  WEFT_OVERLOAD void barrier() const {
    shmem_quiet();
    sync();
  }
};

// It must not outlive its team.
class context : public detail::owner<shmem_ctx_t, shmem_ctx_destroy> {
public:
  WEFT_OVERLOAD explicit context(const team &of = team::world(), long options = 0)
      : owner(create(of, options)) {}

  WEFT_OVERLOAD void fence() const { shmem_ctx_fence(get()); }
  WEFT_OVERLOAD void quiet() const { shmem_ctx_quiet(get()); }

private:
  WEFT_OVERLOAD static shmem_ctx_t create(const team &of, long options) {
    shmem_ctx_t made;
    if (shmem_team_create_ctx(of.get(), options, &made) != 0)
      throw std::invalid_argument("shmem::context: the team or the options are not valid");
    return made;
  }
};

// Elements on the symmetric heap, which start as zero bytes. Making it and destroying it are
// collective over the job.
template <class T>
class symmetric_array {
  static constexpr std::size_t element_size = detail::size_of<T>;
  static_assert(alignof(T) <= 64, "blocks are aligned to 64 bytes");

public:
  using value_type = T;

  symmetric_array() = default;
  WEFT_OVERLOAD explicit symmetric_array(std::size_t size)
      : block_(shmem_calloc(size, element_size)), size_(size) {
    if (size > 0 && !block_)
      throw std::bad_alloc();
  }

  WEFT_OVERLOAD std::size_t size() const { return block_ ? size_ : 0; }
  WEFT_OVERLOAD T *data() { return static_cast<T *>(block_.get()); }
  WEFT_OVERLOAD const T *data() const { return static_cast<const T *>(block_.get()); }
  WEFT_OVERLOAD T &operator[](std::size_t index) { return data()[index]; }
  WEFT_OVERLOAD const T &operator[](std::size_t index) const { return data()[index]; }
  WEFT_OVERLOAD T *begin() { return data(); }
  WEFT_OVERLOAD const T *begin() const { return data(); }
  WEFT_OVERLOAD T *end() { return data() + size(); }
  WEFT_OVERLOAD const T *end() const { return data() + size(); }

private:
  detail::owner<void *, detail::free_block> block_;
  std::size_t size_ = 0;
};

// For std::lock_guard and its kin. Making it and destroying it are collective over the job.
class mutex {
public:
  WEFT_OVERLOAD void lock() { shmem_set_lock(word_.data()); }
  WEFT_OVERLOAD bool try_lock() { return shmem_test_lock(word_.data()) == 0; }
  WEFT_OVERLOAD void unlock() { shmem_clear_lock(word_.data()); }

private:
  symmetric_array<long> word_{1};
};

using status = shmemx_status_t;

// It is false once it is complete. Destroying one that is not cancels it, or else waits for it.
class [[nodiscard]] request : public detail::owner<shmemx_request_t, detail::finish_request> {
public:
  using owner::owner;

  WEFT_OVERLOAD status wait() {
    status outcome;
    shmemx_request_wait(&handle_, &outcome);
    return outcome;
  }
  WEFT_OVERLOAD bool test(status *outcome = nullptr) {
    return shmemx_request_test(&handle_, outcome) != 0;
  }
  WEFT_OVERLOAD bool cancel() { return shmemx_request_cancel(&handle_) != 0; }
};

namespace detail {

template <class Range>
WEFT_OVERLOAD shmemx_request_t *handles_of(Range &requests) {
  static_assert(std::is_same_v<element_of<Range>, request> &&
                sizeof(request) == sizeof(shmemx_request_t));
  return reinterpret_cast<shmemx_request_t *>(std::data(requests));
}

} // namespace detail

template <class Range>
WEFT_OVERLOAD void wait_all(Range &&requests) {
  shmemx_request_wait_all(detail::handles_of(requests), std::size(requests), nullptr);
}

// Returns the index of the one that it has completed, or SIZE_MAX if all were complete.
template <class Range>
WEFT_OVERLOAD std::size_t wait_any(Range &&requests, status *outcome = nullptr) {
  return shmemx_request_wait_any(detail::handles_of(requests), std::size(requests), outcome);
}

} // namespace shmem

#endif
