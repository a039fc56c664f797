// Runs GoogleTest as a job: PE 0 reports progress, and every PE reports its own failures.
#include "job.hpp"

#include <cstdio>
#include <cstdlib>

namespace job {
namespace {

class JobListener : public testing::EmptyTestEventListener {
  // Said beforehand, so that the log of a job that hangs or crashes ends with the test to blame.
  void OnTestStart(const testing::TestInfo &test) override {
    name_ = std::string(test.test_suite_name()) + "." + test.name();
    failures_ = 0;
    if (me() == 0)
      std::printf("%6lld ms  %s\n", static_cast<long long>(milliseconds_), name_.c_str());
    std::fflush(stdout);
  }

  void OnTestPartResult(const testing::TestPartResult &result) override {
    if (result.failed() && failures_++ < failures_shown_for_each_test)
      std::fprintf(stderr, "[PE %d] FAILED %s\n%s:%d: %s\n", me(), name_.c_str(),
                   result.file_name() != nullptr ? result.file_name() : "?", result.line_number(),
                   result.message());
  }

  void OnTestEnd(const testing::TestInfo &test) override {
    // This PE left the test early, and the others may be waiting for it.
    if (test.result()->HasFatalFailure())
      shmem_global_exit(EXIT_FAILURE);
    shmem_barrier_all();
    milliseconds_ += test.result()->elapsed_time();
  }

  static constexpr int failures_shown_for_each_test = 3;
  std::string name_;
  int failures_ = 0;
  testing::TimeInMillis milliseconds_ = 0;
};

} // namespace
} // namespace job

int main(int argc, char **argv) {
  testing::InitGoogleTest(&argc, argv);
  testing::UnitTest &tests = *testing::UnitTest::GetInstance();
  delete tests.listeners().Release(tests.listeners().default_result_printer());
  tests.listeners().Append(new job::JobListener);

  int provided = 0;
  if (shmem_init_thread(SHMEM_THREAD_MULTIPLE, &provided) != 0)
    return EXIT_FAILURE;
  const int status = RUN_ALL_TESTS();
  std::printf("[PE %d] %d of %d tests passed\n", job::me(), tests.successful_test_count(),
              tests.test_to_run_count());
  shmem_finalize();
  // A filter that matches nothing is a mistake, not a pass.
  return tests.test_to_run_count() == 0 ? EXIT_FAILURE : status;
}
