# Build rules of test/job.
