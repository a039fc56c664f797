// RANDOM_INIT. It is not collective, so images that need equal seeds derive them from the same
// numbers.
#include "coarrays/element.hpp"
#include "coarrays/image.hpp"

namespace weft::coarrays {

#pragma GCC visibility push(default)
extern "C" {

// RANDOM_SEED, in the program's own libgfortran.
[[gnu::weak]] void _gfortran_random_seed_i4(int *size, Descriptor *put, Descriptor *get);

void _gfortran_caf_random_init(bool is_repeatable, bool is_image_distinct) {
  if (!_gfortran_random_seed_i4) // A static link leaves it out if nothing draws a number.
    return;
  static std::atomic<std::uint64_t> unrepeatable_calls = 0;
  std::uint64_t key = is_repeatable ? 0 : derive_tag(seed_of_job(), unrepeatable_calls++);
  key = derive_tag(key, is_image_distinct ? number(images->me) + 1 : 0);

  int size = 0;
  _gfortran_random_seed_i4(&size, nullptr, nullptr);
  std::vector<std::uint32_t> seed(size);
  for (int index = 0; index < size; ++index)
    seed[index] = derive_tag(key, index) >> 32;
  Descriptor put{};
  put.element_size = sizeof seed[0];
  put.rank = 1;
  put.type = Type::integer;
  put.dimensions[0] = {1, 1, size};
  put.point_at(seed.data());
  _gfortran_random_seed_i4(nullptr, &put, nullptr);
}
}
#pragma GCC visibility pop

} // namespace weft::coarrays
