// The way from a coarray to a part of it, through components and subscripts. A path holds no
// addresses, so the image that owns the coarray can follow it.
#pragma once

#include "coarrays/coarray.hpp"
#include "coarrays/errands.hpp"
#include "coarrays/subscripts.hpp"

namespace weft::coarrays {

// One link of the list that gfortran 11 to 14 pass.
struct Reference {
  enum Kind : int { component, array, static_array };
  enum Mode : unsigned char {
    end_of_subscripts,
    vector,
    full,
    range,
    single,
    open_end,
    open_start
  };

  struct Component {
    std::ptrdiff_t offset;
    std::ptrdiff_t token_offset; // Zero unless the component is allocatable or a pointer.
  };
  struct Vector {
    const void *values;
    std::size_t size;
    int kind;
  };
  // A static array's subscripts count elements from its start, in every dimension.
  struct Subscripts {
    Mode modes[most_dimensions];
    int static_type;
    union {
      Triplet triplet;
      Vector vector;
    } dimensions[most_dimensions];
  };

  const Reference *next;
  Kind kind;
  std::size_t item_size;
  union {
    Component field;
    Subscripts subscripts;
  };
};

class Path {
public:
  Path(const Coarray &coarray, const Reference *first, Type type, int kind);
  explicit Path(Reader &errand);
  void write_to(Writer &errand) const;

  const Coarray &coarray() const { return coarray_; }

  // Whether it passes an allocatable or pointer component. If not, it is the same on every image.
  bool leaves_coarray() const;

  // These follow it in this image's memory. Both throw if a subscript is out of bounds. If a
  // component is not allocated, the first gives nothing and the second throws.
  std::optional<Section> try_follow() const;
  Section follow() const;
  // The descriptor of the array component that it ends in, if it takes all of that. Otherwise null.
  Descriptor *whole_component() const;

private:
  struct Step {
    enum Kind { component, pointer, array, static_array } kind;
    std::size_t item_size;
    std::ptrdiff_t offset; // Of a component.
    int rank;              // An array's step takes so many of the subscripts.
  };
  struct Subscript {
    Reference::Mode mode;
    Triplet triplet; // For a vector, `first` and `last` enclose its part of the indices.
  };

  void add_subscripts(const Reference::Subscripts &subscripts);
  void apply(Section &section, const Subscript &subscript, const Dimension *bounds,
             std::ptrdiff_t step) const;

  const Coarray &coarray_;
  Element element_;
  std::vector<Step> steps_;
  std::vector<Subscript> subscripts_;
  std::vector<std::ptrdiff_t> indices_;
};

} // namespace weft::coarrays
