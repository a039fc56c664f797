// Puts and gets that return a request, and the ways to complete one.
#include "../support/memory.hpp"
#include "../support/route.hpp"
#include "../support/types.hpp"

#include <set>

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Requests);

struct Family {
  const char *name;
  size_t width;
  shmemx_request_t (*put)(const Route &, Address dest, Address source, size_t count, int pe);
  decltype(put) get;
};

#define TYPED(name, T)                                                                             \
  {#name, sizeof(T), ROUTED_X(name##_request_put), ROUTED_X(name##_request_get)},
#define SIZED(bits)                                                                                \
  {#bits " bits", (bits) / 8, ROUTED_X(request_put##bits), ROUTED_X(request_get##bits)},

const Family families[] = {{"mem", 1, ROUTED_X(request_putmem), ROUTED_X(request_getmem)},
                           RMA_BITS(SIZED) RMA_TYPES(TYPED)};

// There is no quiet, so only the request can have completed each transfer.
void check(const Family &family, const Route &route, size_t count) {
  SCOPED_TRACE(testing::Message() << count << " of " << family.name << " with " << route.name);
  const size_t size = count * family.width;
  std::byte *box = take(size), *back = take(size);
  shmemx_status_t status{};
  shmemx_request_t request = family.put(route, box, data_of(me()), count, route.next());
  shmemx_request_wait(&request, &status);
  EXPECT_EQ(request, SHMEMX_REQUEST_NULL);
  EXPECT_EQ(std::pair(status.pe, status.size), std::pair(route.next(), size));
  shmem_sync_all();
  EXPECT_TRUE(holds_only(box, Bytes(data_of(previous_pe()), data_of(previous_pe()) + size)));

  request = family.get(route, back, box, count, route.next());
  while (shmemx_request_test(&request, nullptr) == 0)
    shmemx_progress();
  EXPECT_TRUE(holds_only(back, Bytes(data_of(me()), data_of(me()) + size)));
}

TEST_P(Requests, EveryType) {
  for (const Family &family : families)
    for (const Route &route : routes())
      check(family, route, 3);
}

TEST_P(Requests, Sizes) {
  for (const size_t size : threshold_sizes)
    check(families[0], no_context, size);
}

TEST_P(Requests, SeveralAreCompletedInAnyOrderOrTogether) {
  constexpr size_t count = 300;
  long *words = take<long>(count);
  std::vector<shmemx_request_t> requests(count);
  const auto *sent = reinterpret_cast<const long *>(data_of(me()));
  for (size_t i = 0; i < count; i++)
    requests[i] = shmemx_long_request_put(&words[i], &sent[i], 1, next_pe());
  std::vector<shmemx_status_t> statuses(count);
  shmemx_request_wait_all(requests.data(), count, statuses.data());
  EXPECT_EQ(requests, std::vector(count, SHMEMX_REQUEST_NULL));
  EXPECT_EQ(statuses.back().size, sizeof(long));

  std::vector<long> got(count);
  for (size_t i = 0; i < count; i += 2)
    requests[i] = shmemx_long_request_get(&got[i], &words[i], 1, next_pe());
  std::set<size_t> completed;
  for (size_t i; (i = shmemx_request_wait_any(requests.data(), count, nullptr)) != SIZE_MAX;) {
    EXPECT_TRUE(completed.insert(i).second);
    EXPECT_EQ(got[i], sent[i]);
  }
  EXPECT_EQ(completed.size(), count / 2);
}

TEST_P(Requests, SurviveAQuietAndTheirContext) {
  std::byte *box = take(64 * KiB);
  shmem_ctx_t context;
  ASSERT_EQ(shmem_ctx_create(SHMEM_CTX_PRIVATE, &context), 0);
  shmemx_request_t requests[] = {
      shmemx_ctx_request_putmem(context, box, data_of(me()), 8, next_pe()),
      shmemx_ctx_request_putmem(context, box + 8, data_of(me()) + 8, 64 * KiB - 8, next_pe())};
  EXPECT_EQ(shmemx_request_cancel(&requests[0]), 0);
  shmem_ctx_destroy(context);
  for (shmemx_request_t &request : requests)
    EXPECT_EQ(shmemx_request_test(&request, nullptr), 1);
  shmem_sync_all();
  EXPECT_TRUE(holds(box, data_of(previous_pe()), 64 * KiB));
}

TEST_P(Requests, SeveralThreadsHaveTheirOwn) {
  long *words = take<long>(threads);
  in_threads([&](int thread) {
    for (long sent = 0, got = -1; sent < 30; sent++) {
      shmemx_request_t request = shmemx_long_request_put(&words[thread], &sent, 1, next_pe());
      shmemx_request_wait(&request, nullptr);
      request = shmemx_long_request_get(&got, &words[thread], 1, next_pe());
      shmemx_request_wait(&request, nullptr);
      EXPECT_EQ(got, sent);
    }
  });
}

TEST(NullRequests, AreComplete) {
  shmemx_request_t request = SHMEMX_REQUEST_NULL;
  shmemx_status_t tested{1, 1}, waited{1, 1};
  EXPECT_EQ(shmemx_request_test(&request, &tested), 1);
  shmemx_request_wait(&request, &waited);
  for (const shmemx_status_t &status : {tested, waited})
    EXPECT_EQ(std::pair(status.pe, status.size), std::pair(SHMEMX_ANY_PE, size_t{0}));
  EXPECT_EQ(shmemx_request_cancel(&request), 0);
  EXPECT_EQ(shmemx_request_wait_any(nullptr, 0, nullptr), SIZE_MAX);
}

} // namespace
} // namespace job
