// Part of <shmem.hpp>: exceptions that travel. One arrives with its text, as the standard class
// that it was or was derived from. Any other arrives as a std::runtime_error.
#ifndef WEFT_CXX_FAILURES_HPP
#define WEFT_CXX_FAILURES_HPP

#include <weft/cxx/values.hpp>

namespace shmem::detail {

// For the classes that do not take their whole text from their constructor.
template <class Base>
class with_text : public Base {
public:
  with_text(const Base &base, const std::string &text) : Base(base), text_(text) {}
  const char *what() const noexcept override { return text_.what(); }

private:
  std::runtime_error text_; // Copying it cannot throw.
};

class failure {
public:
  // Of the exception that is being handled.
  static failure current() {
    failure found;
    while (!kinds[found.kind_].is_current())
      ++found.kind_;
    try {
      throw;
    } catch (const std::system_error &error) {
      found.code_ = error.code().default_error_condition().value();
      found.text = error.what();
    } catch (const std::exception &error) {
      found.text = error.what();
    } catch (const std::string &text) {
      found.text = text;
    } catch (const char *text) {
      found.text = text;
    } catch (...) {
      found.text = "an exception that is not a std::exception";
    }
    return found;
  }

  std::exception_ptr exception() const { return kinds[kind_].make(*this); }
  auto parts() { return std::tie(kind_, code_, text); }
  using encoded = std::tuple<std::size_t, int, std::string>;

  std::string text;

private:
  struct kind {
    bool (*is_current)();
    std::exception_ptr (*make)(const failure &);
  };

  template <class Class>
  static bool is_current() {
    try {
      throw;
    } catch (const Class &) {
      return true;
    } catch (...) {
      return std::is_same_v<Class, std::runtime_error>;
    }
  }
  template <class Class>
  static std::exception_ptr make(const failure &of) {
    if constexpr (std::is_same_v<Class, std::system_error>)
      return std::make_exception_ptr(with_text(Class(of.code_, std::generic_category()), of.text));
    else if constexpr (std::is_same_v<Class, std::bad_alloc>)
      return std::make_exception_ptr(with_text(Class(), of.text));
    else
      return std::make_exception_ptr(Class(of.text));
  }

  template <class... Classes>
  static constexpr std::array<kind, sizeof...(Classes)> kinds_of{
      kind{is_current<Classes>, make<Classes>}...};
  // Each comes before its base.
  static constexpr const auto &kinds =
      kinds_of<std::out_of_range, std::invalid_argument, std::length_error, std::domain_error,
               std::logic_error, std::overflow_error, std::underflow_error, std::range_error,
               std::system_error, std::bad_alloc, std::runtime_error>;

  std::size_t kind_ = 0;
  int code_ = 0;
};

// Keeps what a part of a collective has thrown on this PE, so that all PEs can throw it together.
class first_failure {
public:
  template <class Work>
  void attempt(Work work) {
    try {
      if (!own_)
        work();
    } catch (...) {
      own_ = failure::current();
    }
  }

  // Collective over the job. The lowest PE's failure is the one that is thrown.
  void throw_everywhere() const {
    const int first = shmem::reduce<op::min>(team::world(), own_ ? my_pe() : n_pes());
    if (first == n_pes())
      return;
    failure shared = own_.value_or(failure());
    failure::encoded parts = shared.parts();
    broadcast_encoded(team::world(), parts, first);
    shared.parts() = std::move(parts);
    std::rethrow_exception(shared.exception());
  }

private:
  std::optional<failure> own_;
};

} // namespace shmem::detail

#endif
