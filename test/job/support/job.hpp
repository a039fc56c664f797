// Who is who in the job. Every PE runs every test, so a test is written from one PE's point of
// view, usually sending to the next PE and hearing from the previous one.
//
// EXPECT_* lets the PEs carry on in step. ASSERT_* leaves the test early, and so ends the job.
#pragma once

#include <gtest/gtest.h>
#include <shmemx.h>

#include <cstddef>
#include <functional>

namespace job {

inline constexpr size_t KiB = 1024;
inline constexpr size_t MiB = 1024 * KiB;

inline int me() { return shmem_my_pe(); }
inline int n_pes() { return shmem_n_pes(); }
inline int last_pe() { return n_pes() - 1; }
inline int next_pe() { return (me() + 1) % n_pes(); }
inline int previous_pe() { return (me() + last_pe()) % n_pes(); }

// Whether the job was launched so that `pe` shares memory with the caller.
bool shares_memory_with(int pe);

// Whether it was launched on a card, which commits symmetric memory as it pins it.
bool pins_memory();

// The sum of `value` over all PEs. Uses only gets and barriers, so it can judge the reductions.
long sum_over_pes(long value);

inline constexpr int threads = 3;
void in_threads(const std::function<void(int thread)> &work);

// Gives the other PEs time to get somewhere that they should not. Passing never depends on it.
void dawdle();

} // namespace job
