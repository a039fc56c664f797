// Checks atomic routines one call at a time.
#pragma once

#include "memory.hpp"
#include "route.hpp"

namespace job {

// A word of the next PE that only this PE touches, and a model of what it should hold.
template <class T>
class Word {
public:
  Word(const Route &route, T start) : route_(route), cells_(take<T>(3)), expected_(start) {
    shmem_putmem(&cells_[1], &start, sizeof start, next_pe());
    shmem_quiet();
  }

  // Calls a routine that returns nothing, and which should leave `after` in the word.
  void update(T after, auto routine, auto... operands) {
    routine(route_, &cells_[1], operands..., route_.next());
    route_.quiet();
    expect_to_hold(after);
  }

  // The same for a routine that returns the old value.
  void fetch(T after, auto routine, auto... operands) {
    expect_fetched(routine(route_, &cells_[1], operands..., route_.next()));
    expect_to_hold(after);
  }

  // The same for one that delivers the old value by the next quiet.
  void fetch_nbi(T after, auto routine, auto... operands) {
    T fetched[2] = {blank_value<T>(), blank_value<T>()};
    routine(route_, &fetched[0], &cells_[1], operands..., route_.next());
    route_.quiet();
    expect_fetched(fetched[0]);
    expect_blank(fetched[1]);
    expect_to_hold(after);
  }

  T value() const { return expected_; }

private:
  void expect_fetched(T fetched) { EXPECT_EQ(fetched, expected_) << "fetched in step " << step_; }
  void expect_blank(T cell) { EXPECT_EQ(cell, blank_value<T>()) << "overrun in step " << step_; }

  void expect_to_hold(T after) {
    T cells[3];
    shmem_getmem(cells, cells_, sizeof cells, next_pe());
    EXPECT_EQ(cells[1], after) << "left by step " << step_;
    expect_blank(cells[0]);
    expect_blank(cells[2]);
    expected_ = after;
    step_++;
  }

  const Route &route_;
  T *cells_;
  T expected_;
  int step_ = 1;
};

// The shapes of atomic routines, whose operands come between the address and the PE.
template <class T, class... Operands>
using Update = void(const Route &, T *, Operands..., int);
template <class T, class... Operands>
using Fetch = T(const Route &, T *, Operands..., int);
template <class T, class... Operands>
using FetchNbi = void(const Route &, T *, T *, Operands..., int);

} // namespace job
