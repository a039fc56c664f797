#include "am/termination.hpp"

#include <gtest/gtest.h>

namespace weft::am {
namespace {

// One wave can miss both the start of a message and the end of another.
TEST(Termination, NeedsASecondWaveInWhichNothingHasHappened) {
  Termination termination;
  EXPECT_FALSE(termination.is_shown_by({0, 0}));
  EXPECT_FALSE(termination.is_shown_by({3, 2}));
  EXPECT_FALSE(termination.is_shown_by({3, 3}));
  EXPECT_FALSE(termination.is_shown_by({3, 3, 1}));
  EXPECT_TRUE(termination.is_shown_by({3, 3, 1}));
}

} // namespace
} // namespace weft::am
