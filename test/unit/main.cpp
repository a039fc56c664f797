#include <gtest/gtest.h>

#include <unistd.h>

int main(int argc, char **argv) {
  alarm(900); // Tests of waiting would otherwise fail by hanging.
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
