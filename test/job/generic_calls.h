/* Calls every type-generic name with every type. Compiled twice: as C11, where the names are
 * _Generic macros, and as C++, where they are overloads. The typed routines are tested elsewhere,
 * so these checks need only tell each routine from the others.
 *
 * The includer defines CHECK(condition). */
#pragma once

#include "support/types.hpp"

#include <shmem.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and names. */
/* clang-format off */

#define PLAIN(routine, ...) routine(__VA_ARGS__)
#define IN_CONTEXT(routine, ...) routine(context, __VA_ARGS__)

/* In these, `pe` is a PE that no other PE writes to. */
#define RMA(T, CALL) {                                                                             \
    static T remote[12];                                                                           \
    static uint64_t signal;                                                                        \
    const T sent[] = {1, 2, 3, 4, 5, 6};                                                           \
    const T expected[] = {9, 1, 2, 3, 4, 5, 1, 4, 2, 3, 5, 6};                                     \
    T got[12];                                                                                     \
    CALL(shmem_p, &remote[0], 9, pe);                                                              \
    CALL(shmem_put, &remote[1], &sent[0], 2, pe);                                                  \
    CALL(shmem_put_nbi, &remote[3], &sent[2], 1, pe);                                              \
    CALL(shmem_put_signal, &remote[4], &sent[3], 1, &signal, 1, SHMEM_SIGNAL_ADD, pe);             \
    CALL(shmem_put_signal_nbi, &remote[5], &sent[4], 1, &signal, 2, SHMEM_SIGNAL_ADD, pe);         \
    CALL(shmem_iput, &remote[6], &sent[0], 1, 3, 2, pe);                                           \
    CALL(shmem_ibput, &remote[8], &sent[1], 2, 3, 2, 2, pe);                                       \
    shmem_ctx_quiet(context);                                                                      \
    CHECK(CALL(shmem_g, &signal, pe) == 3);                                                        \
    got[0] = CALL(shmem_g, (const T *)&remote[0], pe);                                             \
    CALL(shmem_get, &got[1], &remote[1], 2, pe);                                                   \
    CALL(shmem_get_nbi, &got[3], &remote[3], 1, pe);                                               \
    CALL(shmem_iget, &got[4], &remote[4], 3, 3, 3, pe);                                            \
    CALL(shmem_ibget, &got[5], &remote[5], 3, 3, 2, 2, pe);                                        \
    CALL(shmem_get, &got[11], &remote[11], 1, pe);                                                 \
    shmem_ctx_quiet(context);                                                                      \
    for (int i = 0; i < 12; i++)                                                                   \
      CHECK(got[i] == expected[i]);                                                                \
  }

/* Completes what came before, then checks the value that an _nbi routine fetched. */
#define CHECK_FETCHED(value) shmem_ctx_quiet(context); CHECK(fetched == (value))

#define EXCHANGES(T, CALL) {                                                                       \
    static T word;                                                                                 \
    T fetched = 0;                                                                                 \
    CALL(shmem_atomic_set, &word, 1, pe);                     shmem_ctx_quiet(context);            \
    CHECK(CALL(shmem_atomic_swap, &word, 2, pe) == 1);                                             \
    CALL(shmem_atomic_swap_nbi, &fetched, &word, 3, pe);      CHECK_FETCHED(2);                    \
    CALL(shmem_atomic_fetch_nbi, &fetched, &word, pe);        CHECK_FETCHED(3);                    \
    CHECK(CALL(shmem_atomic_fetch, (const T *)&word, pe) == 3);                                    \
  }

#define ARITHMETIC(T, CALL) {                                                                      \
    static T word;                                                                                 \
    T fetched = 0;                                                                                 \
    CALL(shmem_atomic_inc, &word, pe);                                                             \
    CALL(shmem_atomic_add, &word, 10, pe);                    shmem_ctx_quiet(context);            \
    CHECK(CALL(shmem_atomic_fetch_inc, &word, pe) == 11);                                          \
    CHECK(CALL(shmem_atomic_fetch_add, &word, 10, pe) == 12);                                      \
    CHECK(CALL(shmem_atomic_compare_swap, &word, 22, 30, pe) == 22);                               \
    CALL(shmem_atomic_fetch_inc_nbi, &fetched, &word, pe);              CHECK_FETCHED(30);         \
    CALL(shmem_atomic_fetch_add_nbi, &fetched, &word, 10, pe);          CHECK_FETCHED(31);         \
    CALL(shmem_atomic_compare_swap_nbi, &fetched, &word, 41, 50, pe);   CHECK_FETCHED(41);         \
    CHECK(CALL(shmem_atomic_fetch, &word, pe) == 50);                                              \
  }

#define BITWISE(T, CALL) {                                                                         \
    static T word = 12;                                                                            \
    T fetched = 0;                                                                                 \
    CALL(shmem_atomic_or, &word, 6, pe);                      shmem_ctx_quiet(context);            \
    CALL(shmem_atomic_and, &word, 7, pe);                     shmem_ctx_quiet(context);            \
    CALL(shmem_atomic_xor, &word, 10, pe);                    shmem_ctx_quiet(context);            \
    CHECK(CALL(shmem_atomic_fetch_or, &word, 6, pe) == 12);                                        \
    CHECK(CALL(shmem_atomic_fetch_and, &word, 7, pe) == 14);                                       \
    CHECK(CALL(shmem_atomic_fetch_xor, &word, 10, pe) == 6);                                       \
    CALL(shmem_atomic_fetch_or_nbi, &fetched, &word, 6, pe);            CHECK_FETCHED(12);         \
    CALL(shmem_atomic_fetch_and_nbi, &fetched, &word, 7, pe);           CHECK_FETCHED(14);         \
    CALL(shmem_atomic_fetch_xor_nbi, &fetched, &word, 10, pe);          CHECK_FETCHED(6);          \
    CHECK(CALL(shmem_atomic_fetch, &word, pe) == 12);                                              \
  }

#define OLD_EXCHANGES(name, T) {                                                                   \
    static T word;                                                                                 \
    shmem_set(&word, 1, pe);                                  shmem_quiet();                       \
    CHECK(shmem_swap(&word, 2, pe) == 1);                                                          \
    CHECK(shmem_fetch(&word, pe) == 2);                                                            \
  }

#define OLD_ARITHMETIC(name, T) {                                                                  \
    static T word;                                                                                 \
    shmem_inc(&word, pe);                                                                          \
    shmem_add(&word, 10, pe);                                 shmem_quiet();                       \
    CHECK(shmem_finc(&word, pe) == 11);                                                            \
    CHECK(shmem_fadd(&word, 10, pe) == 12);                                                        \
    CHECK(shmem_cswap(&word, 22, 30, pe) == 22);                                                   \
    CHECK(shmem_fetch(&word, pe) == 30);                                                           \
  }

#define WAITS(name, T) {                                                                           \
    static T words[] = {1, 2, 3};                                                                  \
    const T values[] = {0, 0, 3};                                                                  \
    size_t found[3];                                                                               \
    shmem_wait_until((volatile T *)&words[1], SHMEM_CMP_EQ, 2);                                    \
    shmem_wait_until_all(words, 3, NULL, SHMEM_CMP_GT, 0);                                         \
    shmem_wait_until_all_vector(words, 3, NULL, SHMEM_CMP_GE, values);                             \
    CHECK(shmem_wait_until_any(words, 3, NULL, SHMEM_CMP_EQ, 2) == 1);                             \
    CHECK(shmem_wait_until_any_vector(words, 3, NULL, SHMEM_CMP_EQ, values) == 2);                 \
    CHECK(shmem_wait_until_some(words, 3, found, NULL, SHMEM_CMP_GT, 0) == 3);                     \
    CHECK(shmem_wait_until_some_vector(words, 3, found, NULL, SHMEM_CMP_GT, values) == 2);         \
    CHECK(shmem_test(&words[1], SHMEM_CMP_EQ, 2) == 1);                                            \
    CHECK(shmem_test_all(words, 3, NULL, SHMEM_CMP_GT, 1) == 0);                                   \
    CHECK(shmem_test_all_vector(words, 3, NULL, SHMEM_CMP_GE, values) == 1);                       \
    CHECK(shmem_test_any(words, 3, NULL, SHMEM_CMP_EQ, 2) == 1);                                   \
    CHECK(shmem_test_any_vector(words, 3, NULL, SHMEM_CMP_EQ, values) == 2);                       \
    CHECK(shmem_test_some(words, 3, found, NULL, SHMEM_CMP_GT, 0) == 3);                           \
    CHECK(shmem_test_some_vector(words, 3, found, NULL, SHMEM_CMP_GT, values) == 2);               \
  }

/* In these, `team` has one or two PEs. Its PE 0 gives 3, 4, 5, 6, and its PE 1 gives 6, 7, 8, 9. */
#define BUFFERS(T)                                                                                 \
    static T source[4], dest[4];                                                                   \
    for (int i = 0; i < 4; i++)                                                                    \
      source[i] = (T)(3 + 3 * rank + i);
#define CHECK_COLLECTIVE(call, index, alone, paired)                                               \
    dest[index] = 99;                                                                              \
    shmem_sync(team);                                                                              \
    CHECK((call) == 0 && dest[index] == (last == 0 ? (alone) : (paired)))

#define MOVES(name, T) {                                                                           \
    BUFFERS(T)                                                                                     \
    CHECK_COLLECTIVE(shmem_broadcast(team, dest, source, 2, last), 1, 4, 7);                       \
    CHECK_COLLECTIVE(shmem_collect(team, dest, source, 1 + rank), 2 * last, 3, 7);                 \
    CHECK_COLLECTIVE(shmem_fcollect(team, dest, source, 2), 2 * last + 1, 4, 7);                   \
    CHECK_COLLECTIVE(shmem_alltoall(team, dest, source, 1), last, 3, (T)(6 + rank));               \
    CHECK_COLLECTIVE(shmem_alltoalls(team, dest, source, 3, 2, 1), 3 * last, 3, (T)(6 + 2 * rank));\
    CHECK_COLLECTIVE(shmem_max_reduce(team, dest, source, 2), 1, 4, 7);                            \
    CHECK_COLLECTIVE(shmem_min_reduce(team, dest, source, 2), 1, 4, 4);                            \
  }

#define SUMS(name, T) {                                                                            \
    BUFFERS(T)                                                                                     \
    CHECK_COLLECTIVE(shmem_sum_reduce(team, dest, source, 2), 1, 4, 11);                           \
    CHECK_COLLECTIVE(shmem_prod_reduce(team, dest, source, 2), 1, 4, 28);                          \
    CHECK_COLLECTIVE(shmem_sum_inscan(team, dest, source, 2), 1, 4, (T)(4 + 7 * rank));            \
    CHECK_COLLECTIVE(shmem_sum_exscan(team, dest, source, 2), 1, 0, (T)(4 * rank));                \
  }

#define BITWISE_REDUCTIONS(name, T) {                                                              \
    BUFFERS(T)                                                                                     \
    CHECK_COLLECTIVE(shmem_and_reduce(team, dest, source, 1), 0, 3, 2);                            \
    CHECK_COLLECTIVE(shmem_or_reduce(team, dest, source, 1), 0, 3, 7);                             \
    CHECK_COLLECTIVE(shmem_xor_reduce(team, dest, source, 1), 0, 3, 5);                            \
  }

#define PLAIN_RMA(name, T) RMA(T, PLAIN)
#define PLAIN_EXCHANGES(name, T) EXCHANGES(T, PLAIN)
#define PLAIN_ARITHMETIC(name, T) ARITHMETIC(T, PLAIN)
#define PLAIN_BITWISE(name, T) BITWISE(T, PLAIN)
#define CONTEXT_RMA(name, T) RMA(T, IN_CONTEXT)
#define CONTEXT_EXCHANGES(name, T) EXCHANGES(T, IN_CONTEXT)
#define CONTEXT_ARITHMETIC(name, T) ARITHMETIC(T, IN_CONTEXT)
#define CONTEXT_BITWISE(name, T) BITWISE(T, IN_CONTEXT)

/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

static void call_without_context(int pe) {
  shmem_ctx_t context = SHMEM_CTX_DEFAULT;
  RMA_TYPES(PLAIN_RMA)
  EXTENDED_ATOMIC_TYPES(PLAIN_EXCHANGES)
  STANDARD_ATOMIC_TYPES(PLAIN_ARITHMETIC)
  BITWISE_ATOMIC_TYPES(PLAIN_BITWISE)
  EXTENDED_ATOMIC_TYPES(OLD_EXCHANGES)
  STANDARD_ATOMIC_TYPES(OLD_ARITHMETIC)
  WAIT_TYPES(WAITS)
}

static void call_in_context(shmem_ctx_t context, int pe) {
  RMA_TYPES(CONTEXT_RMA)
  EXTENDED_ATOMIC_TYPES(CONTEXT_EXCHANGES)
  STANDARD_ATOMIC_TYPES(CONTEXT_ARITHMETIC)
  BITWISE_ATOMIC_TYPES(CONTEXT_BITWISE)
}

static void call_collectives(shmem_team_t team) {
  const int rank = shmem_team_my_pe(team), last = shmem_team_n_pes(team) - 1;
  RMA_TYPES(MOVES)
  RMA_TYPES(SUMS)
  INTEGER_TYPES(BITWISE_REDUCTIONS)
  SUMS(complexf, float _Complex)
  SUMS(complexd, double _Complex)
}

static void call_every_generic(shmem_ctx_t context, int pe_in_context, shmem_team_t pair) {
  call_without_context((shmem_my_pe() + 1) % shmem_n_pes());
  call_in_context(context, pe_in_context);
  if (pair != SHMEM_TEAM_INVALID)
    call_collectives(pair);
}
