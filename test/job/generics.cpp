// The type-generic names, as C11 macros and as C++ overloads.
#include "support/job.hpp"
#include "support/route.hpp"

#include <complex>

extern "C" {
void call_c11_generics(shmem_ctx_t context, int pe_in_context, shmem_team_t pair);
void call_with_c11_habits(int pe);

void report_failed_check(const char *file, int line, const char *condition) {
  ADD_FAILURE_AT(file, line) << condition;
}
}

// Far quicker to compile than EXPECT_TRUE, of which there would be thousands.
#define CHECK(condition)                                                                           \
  ((condition) ? void() : report_failed_check(__FILE__, __LINE__, #condition))
#include "generic_calls.h"

namespace job {
namespace {

void check(void (*call)(shmem_ctx_t, int, shmem_team_t)) {
  const Route &route = routes().back();
  shmem_team_t pair;
  ASSERT_EQ(shmem_team_split_strided(SHMEM_TEAM_WORLD, 0, last_pe(), std::min(2, n_pes()), nullptr,
                                     0, &pair),
            0);
  call(route.context, route.next(), pair);
  shmem_team_destroy(pair);
}

TEST(Generics, C11Macros) { check(call_c11_generics); }
TEST(Generics, C11CompoundLiteralsAndOldFunctions) { call_with_c11_habits(next_pe()); }
TEST(Generics, CxxOverloads) { check(call_every_generic); }

TEST(Generics, CxxOverloadsTakeStdComplex) {
  static std::complex<double> term, sum;
  static std::complex<float> factor, product;
  term = {1, 2};
  factor = {0, me() == 0 ? 3.F : 1.F};
  EXPECT_EQ(shmem_sum_reduce(SHMEM_TEAM_WORLD, &sum, &term, 1), 0);
  EXPECT_EQ(sum, std::complex<double>(n_pes(), 2 * n_pes()));
  EXPECT_EQ(shmem_sum_inscan(SHMEM_TEAM_WORLD, &sum, &term, 1), 0);
  EXPECT_EQ(sum, std::complex<double>(me() + 1, 2 * (me() + 1)));
  EXPECT_EQ(shmem_prod_reduce(SHMEM_TEAM_WORLD, &product, &factor, 1), 0);
  EXPECT_EQ(std::abs(product), 3);
}

} // namespace
} // namespace job
