// Strided and block-strided puts and gets.
#include "support/memory.hpp"
#include "support/route.hpp"
#include "support/types.hpp"

namespace job {
namespace {

SUITE_ON_EACH_SEGMENT(Strided);

using ByElement = void(const Route &, Address dest, Address source, ptrdiff_t dest_stride,
                       ptrdiff_t source_stride, size_t count, int pe);
using ByBlock = void(const Route &, Address dest, Address source, ptrdiff_t dest_stride,
                     ptrdiff_t source_stride, size_t block, size_t count, int pe);

struct Family {
  const char *name;
  size_t width;
  ByElement *iput, *iget;
  ByBlock *ibput, *ibget;
};

#define FAMILY(name, width, iput, iget, ibput, ibget)                                              \
  Family{name, width, ROUTED(iput), ROUTED(iget), ROUTED(ibput), ROUTED(ibget)},
#define TYPED(name, T)                                                                             \
  FAMILY(#name, sizeof(T), name##_iput, name##_iget, name##_ibput, name##_ibget)
#define SIZED(bits)                                                                                \
  FAMILY(#bits " bits", (bits) / 8, iput##bits, iget##bits, ibput##bits, ibget##bits)

const Family typed[] = {RMA_TYPES(TYPED)};
const Family sized[] = {RMA_BITS(SIZED)};

// In elements.
struct Shape {
  ptrdiff_t dest_stride, source_stride;
  size_t block, count;
};

// What a blank destination holds after a transfer from this PE's data.
Bytes result_of(const Shape &shape, size_t width, int pe) {
  Bytes result(shape.count * shape.dest_stride * width, blank);
  const std::byte *source = data_of(pe);
  for (size_t i = 0; i < shape.count; i++)
    std::memcpy(&result[i * shape.dest_stride * width], source + i * shape.source_stride * width,
                shape.block * width);
  return result;
}

// Checks the block routines with this shape, and the element routines with its strides.
void check(const Family &family, const Route &route, const Shape &shape, size_t offset = 0) {
  const auto [dest_stride, source_stride, block, count] = shape;
  const Shape elements{dest_stride, source_stride, 1, count};
  SCOPED_TRACE(testing::Message() << count << " blocks of " << block << " of " << family.name
                                  << ", strides " << dest_stride << " and " << source_stride
                                  << ", at offset " << offset << " with " << route.name);
  const size_t source_size = count * source_stride * family.width;
  const auto take_dest = [&] {
    return take(offset + shape.count * shape.dest_stride * family.width) + offset;
  };
  std::byte *iput = take_dest(), *ibput = take_dest(), *iget = take_dest(), *ibget = take_dest();
  std::byte *exposed = take(offset + source_size) + offset;
  std::memcpy(exposed, data_of(me()), source_size);

  // The puts have finished with their source when they return.
  Bytes source(exposed, exposed + source_size + 1);
  family.iput(route, iput, source.data(), dest_stride, source_stride, count, route.next());
  family.ibput(route, ibput, source.data(), dest_stride, source_stride, block, count, route.next());
  std::memset(source.data(), 0, source.size());
  route.complete_everywhere();
  EXPECT_TRUE(holds_only(iput, result_of(elements, family.width, previous_pe())));
  EXPECT_TRUE(holds_only(ibput, result_of(shape, family.width, previous_pe())));

  family.iget(route, iget, exposed, dest_stride, source_stride, count, route.next());
  EXPECT_TRUE(holds_only(iget, result_of(elements, family.width, next_pe())));
  family.ibget(route, ibget, exposed, dest_stride, source_stride, block, count, route.next());
  EXPECT_TRUE(holds_only(ibget, result_of(shape, family.width, next_pe())));
}

TEST_P(Strided, EveryType) {
  for (const Family &family : typed)
    for (const Route &route : routes())
      check(family, route, {.dest_stride = 5, .source_stride = 4, .block = 2, .count = 3});
}

TEST_P(Strided, SizedFormsAtAnyAlignment) {
  for (const Family &family : sized)
    for (const Route &route : routes())
      for (const size_t offset : {0, 1})
        check(family, route, {.dest_stride = 4, .source_stride = 7, .block = 3, .count = 2},
              offset);
}

TEST_P(Strided, Shapes) {
  const Shape shapes[] = {
      {3, 2, 2, 0},         // No blocks.
      {3, 2, 0, 4},         // Empty blocks.
      {9, 5, 5, 1},         // One block.
      {1, 1, 1, 100},       // Contiguous elements.
      {6, 6, 6, 10},        // Contiguous blocks.
      {1, 3, 1, 33},        // A gather.
      {3, 1, 1, 33},        // A scatter.
      {2, 3, 2, 1100},      // Many small blocks.
      {600, 700, 513, 5},   // Blocks about the size of a page.
      {9000, 8200, 8193, 3} // Blocks too large to copy on the way.
  };
  const Family &bytes = sized[0], &words = sized[3];
  for (const Shape &shape : shapes) {
    check(bytes, no_context, shape);
    check(words, no_context, shape);
  }
}

} // namespace
} // namespace job
