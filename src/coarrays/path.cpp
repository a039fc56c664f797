#include "coarrays/path.hpp"

namespace weft::coarrays {
namespace {

template <class T>
std::vector<T> next_vector(Reader &errand) {
  const std::span<const T> field = errand.next_array<T>();
  return {field.begin(), field.end()};
}

void check_index(std::ptrdiff_t index, const Dimension *bounds) {
  if (bounds && (index < bounds->lower || index > bounds->upper))
    throw Error("the subscript {} is out of the bounds {}:{}", index, bounds->lower, bounds->upper);
}

} // namespace

Path::Path(const Coarray &coarray, const Reference *first, Type type, int kind)
    : coarray_(coarray), element_{type, kind, coarray.shape.element_size} {
  for (const Reference *link = first; link; link = link->next) {
    element_.size = link->item_size;
    if (link->kind == Reference::component) {
      steps_.push_back({link->field.token_offset != 0 ? Step::pointer : Step::component,
                        link->item_size, link->field.offset, 0});
      continue;
    }
    const std::size_t before = subscripts_.size();
    add_subscripts(link->subscripts);
    steps_.push_back({link->kind == Reference::array ? Step::array : Step::static_array,
                      link->item_size, 0, static_cast<int>(subscripts_.size() - before)});
  }
}

void Path::add_subscripts(const Reference::Subscripts &subscripts) {
  for (int axis = 0;
       axis < most_dimensions && subscripts.modes[axis] != Reference::end_of_subscripts; ++axis) {
    const auto &given = subscripts.dimensions[axis];
    if (subscripts.modes[axis] != Reference::vector) {
      subscripts_.push_back({subscripts.modes[axis], given.triplet});
      continue;
    }
    const std::ptrdiff_t start = std::ssize(indices_);
    std::ranges::copy(indices_in(given.vector.values, given.vector.size, given.vector.kind),
                      std::back_inserter(indices_));
    subscripts_.push_back({Reference::vector, {start, std::ssize(indices_), 1}});
  }
}

Path::Path(Reader &errand)
    : coarray_(coarray_with_id(errand.next<std::uint64_t>())), element_(errand.next<Element>()),
      steps_(next_vector<Step>(errand)), subscripts_(next_vector<Subscript>(errand)),
      indices_(next_vector<std::ptrdiff_t>(errand)) {}

void Path::write_to(Writer &errand) const {
  errand.add(bytes_of(coarray_.id));
  errand.add(bytes_of(element_));
  errand.add(std::as_bytes(std::span(steps_)));
  errand.add(std::as_bytes(std::span(subscripts_)));
  errand.add(std::as_bytes(std::span(indices_)));
}

bool Path::leaves_coarray() const {
  return std::ranges::count(steps_, Step::pointer, &Step::kind) > 0;
}

// A static array has no `bounds`.
void Path::apply(Section &section, const Subscript &subscript, const Dimension *bounds,
                 std::ptrdiff_t step) const {
  const Reference::Mode mode = subscript.mode;
  const std::ptrdiff_t lower = bounds ? bounds->lower : 0;
  Triplet triplet = subscript.triplet;
  if (mode == Reference::single) {
    check_index(triplet.first, bounds);
    section.first += (triplet.first - lower) * step;
    return;
  }
  if (mode == Reference::vector) {
    std::vector indices(indices_.begin() + triplet.first, indices_.begin() + triplet.last);
    for (const std::ptrdiff_t index : indices)
      check_index(index, bounds);
    return select(section, std::move(indices), lower, step);
  }
  if (bounds && (mode == Reference::full || mode == Reference::open_start))
    triplet.first = bounds->lower;
  if (bounds && (mode == Reference::full || mode == Reference::open_end))
    triplet.last = bounds->upper;
  if (const auto count = static_cast<std::ptrdiff_t>(triplet.count()); count > 0) {
    check_index(triplet.first, bounds);
    check_index(triplet.first + (count - 1) * triplet.stride, bounds);
  }
  select(section, triplet, lower, step);
}

std::optional<Section> Path::try_follow() const {
  Section section(coarray_.memory.data(), element_);
  const Descriptor *array = &coarray_.shape;
  auto subscript = subscripts_.begin();
  for (const Step &step : steps_) {
    section.first += step.offset;
    if (step.kind == Step::pointer) {
      if (array == &coarray_.shape)
        coarray_.check_bounds({section.first, sizeof(void *)});
      // A descriptor begins with its array's address, so this serves a scalar too.
      array = reinterpret_cast<const Descriptor *>(section.first);
      if (!(section.first = array->data))
        return std::nullopt;
    }
    const bool has_descriptor = step.kind == Step::array;
    if (has_descriptor && section.element.size == 0 && &step == &steps_.back())
      section.element.size = array->element_size; // Characters of a deferred length.
    for (int axis = 0; axis < step.rank; ++axis) {
      const Dimension *bounds = has_descriptor ? &array->dimensions[axis] : nullptr;
      apply(section, *subscript++, bounds, bounds ? array->step(axis) : step.item_size);
    }
  }
  return section;
}

Section Path::follow() const {
  std::optional<Section> section = try_follow();
  if (!section)
    throw Error("the component is not allocated or associated");
  if (element_.type == Type::character && element_.size == 0 && steps_.back().kind == Step::pointer)
    throw Error("gfortran does not tell the length of this component; give it a fixed length");
  return std::move(*section);
}

Descriptor *Path::whole_component() const {
  if (steps_.size() < 2 || steps_.back().kind != Step::array ||
      steps_.end()[-2].kind != Step::pointer)
    return nullptr;
  const int rank = steps_.back().rank;
  const auto is_whole = [](const Subscript &each) {
    return each.mode == Reference::full && each.triplet.stride == 1;
  };
  if (!std::ranges::all_of(std::span(subscripts_).last(rank), is_whole))
    return nullptr;
  Path to_descriptor = *this;
  to_descriptor.steps_.pop_back();
  to_descriptor.steps_.back().kind = Step::component;
  auto *array = reinterpret_cast<Descriptor *>(to_descriptor.follow().first);
  if (!array->data) { // The compiler may not have described it yet.
    array->element_size = element_.size;
    array->version = 0;
    array->rank = rank;
    array->type = element_.type;
  }
  return array;
}

} // namespace weft::coarrays
