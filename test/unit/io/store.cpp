#include "io/store.hpp"

#include <gtest/gtest.h>

#include <fstream>
#include <random>

namespace weft::io {
namespace {

// Writes go both to a store and to a plain array, which the file must match in the end.
class StoreOfWideFile : public testing::Test {
protected:
  static constexpr std::size_t stripes = Store::most_stripes + 8;

  void TearDown() override { std::filesystem::remove(path); }

  void write(const Pattern &pattern) {
    const std::vector packed(pattern.total(), static_cast<std::byte>(++writes % 255 + 1));
    store.write(pattern, packed.data());
    for (std::size_t block = 0; block < pattern.count; ++block)
      std::fill_n(&expected[pattern.offset + block * pattern.stride], pattern.block, packed[0]);
  }
  // As one of three PEs that write pieces in turns.
  void write_share(std::size_t pe, std::size_t piece = 256) {
    for (std::size_t stripe = 0; stripe < stripes; ++stripe) {
      const std::size_t first = (pe + 3 - stripe % 3) % 3 * piece;
      write({stripe * stripe_size + first, piece, (stripe_size - first - piece) / (3 * piece) + 1,
             3 * piece});
    }
  }
  bool file_is_as_expected() {
    store.flush();
    std::vector<std::byte> found(expected.size());
    file.read(0, found);
    return file.error() == 0 && found == expected;
  }
  static long writes_by_this_process() {
    std::ifstream counts("/proc/self/io");
    std::string name;
    for (long count = 0; counts >> name >> count;)
      if (name == "syscw:")
        return count;
    return -1;
  }

  const std::string path = testing::TempDir() + "weft-store-" + std::to_string(getpid());
  OpenFile file{path, Mode::update, OpenFile::Role::only, 0};
  Store store{file};
  std::vector<std::byte> expected = std::vector<std::byte>(stripes * stripe_size);
  unsigned writes = 0;
};

TEST_F(StoreOfWideFile, MergesPiecesOfPesThatAreFarApart) {
  if (writes_by_this_process() < 0)
    GTEST_SKIP() << "this kernel does not count a process's writes";
  for (const std::size_t piece : {256, 4096}) {
    const long before = writes_by_this_process();
    for (std::size_t pe = 0; pe < 3; ++pe)
      write_share(pe, piece);
    EXPECT_TRUE(file_is_as_expected()) << piece;
    EXPECT_LE(writes_by_this_process() - before, 3 * static_cast<long>(stripes)) << piece;
  }
}

TEST_F(StoreOfWideFile, KeepsTheOrderOfWritesAndShowsThemToReads) {
  write_share(0);
  std::mt19937 random(1);
  for (int step = 0; step < 200; ++step) {
    const std::uint64_t start = random() % stripes * stripe_size + random() % 1000;
    if (step % 20 == 0) {
      std::vector<std::byte> found(5000);
      store.read({start, found.size()}, found.data());
      ASSERT_TRUE(std::equal(found.begin(), found.end(), &expected[start])) << start;
    } else if (step % 20 == 1) {
      write({start, large_write});
    } else {
      write({start, 1 + random() % 200, 1 + random() % 600, 200 + random() % 1000});
    }
  }
  EXPECT_TRUE(file_is_as_expected());
}

} // namespace
} // namespace weft::io
