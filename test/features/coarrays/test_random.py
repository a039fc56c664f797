"""Random assignments between images, each compared with the same assignment done locally.

WEFT_TEST_COARRAY_SEED chooses another program.
"""

import dataclasses
import math
import os
import random
import unittest

from coarray_support import coarray_program, gfortran_version, needs_fortran
from job_support import MEMORY, MIXED, TestCase, launch
from support import SCRATCH

SEED = int(os.environ.get("WEFT_TEST_COARRAY_SEED", 1))
ASSIGNMENTS = 400
ARRAYS_OF_A_FAMILY = 12

# Any type of a family can be assigned to any other.
FAMILIES = {
    "number": ["integer(1)", "integer(2)", "integer(4)", "integer(8)", "integer(widest)", "real(4)",
               "real(8)", "real(extended)", "real(quad)", "complex(4)", "complex(8)"],
    "logical": ["logical(1)", "logical(2)", "logical(4)", "logical(8)"],
    "text": [f"character({length}, kind={kind})" for length in (1, 3, 8) for kind in (1, 4)],
}
# Element k of an image's array, in terms of code(k), which fits every kind.
VALUES = {"integer": "code(k)", "real": "code(k) + 0.25", "logical": "mod(code(k), 3) == 0",
          "complex": "cmplx(code(k) + 0.5, k)", "character": "text(code(k))"}

HELPERS = """
integer function code(k)
  integer, intent(in) :: k
  code = modulo(37 * k + salt, 199) - 99
end function
character(8) function text(start)
  integer, intent(in) :: start
  integer :: i
  do i = 1, 8
    text(i:i) = achar(33 + modulo(start + 7 * i, 90))
  end do
end function
"""


@dataclasses.dataclass
class Array:
    """A coarray or a coarray's component, and an ordinary array like it that is its model."""

    name: str
    type: str
    storage: str
    bounds: list

    @property
    def model(self):
        return f"model_{self.name}"

    def on(self, image="", subscripts=""):
        """The designator on an image, or without a coindex."""
        coindex = f"[{image}]" if image else ""
        if self.storage == "component":
            return f"box{coindex}%{self.name}{subscripts}"
        return f"{self.name}{subscripts}{coindex}"

    def dimensions(self, deferred=False):
        each = [":" if deferred else f"{low}:{high}" for low, high in self.bounds]
        return f"({', '.join(each)})" if each else ""

    def filler(self, salt):
        """A subroutine that gives the model the starting values of an image."""
        extents = [high - low + 1 for low, high in self.bounds]
        value = VALUES[self.type.partition("(")[0]]
        values = f"reshape(flat, {extents})" if extents else "flat(1)"
        return f"""
            subroutine fill_{self.name}(image)
              integer, intent(in) :: image
              {self.type} :: flat({math.prod(extents)})
              integer :: k
              salt = {salt} + 11 * image
              do k = 1, size(flat)
                flat(k) = {value}
              end do
              {self.model} = {values}
            end subroutine"""


def rank_of(subscripts):
    return sum(":" in each or "v" in each for each in subscripts.split(","))


def may_have_vector(side, other):
    """gfortran 11 to 14 crash on a static array's vector subscript opposite a component."""
    return not (side.storage == "static" and other.storage == "component")


class Generator:
    def __init__(self, seed, gfortran):
        self.gfortran = gfortran
        self.random = random.Random(seed)
        self.families = [[self.array(f"{family}_{i}", types, i % 5)
                          for i in range(ARRAYS_OF_A_FAMILY)] for family, types in FAMILIES.items()]
        self.arrays = [array for family in self.families for array in family]

    def array(self, name, types, rank):
        lows = [self.random.randint(-4, 4) for _ in range(rank)]
        bounds = [(low, low + self.random.randint(3, 24 // rank)) for low in lows]
        # gfortran passes the address of a copy for a scalar coarray of complex type.
        types = [each for each in types if rank or not each.startswith("complex")]
        array = Array(name, self.random.choice(types),
                      self.random.choice(["static", "allocatable", "component"]), bounds)
        # gfortran 11 and 12 fill a scalar string component with blanks before it is allocated.
        if self.gfortran < 14 and not rank and name.startswith("text"):
            array.storage = array.storage.replace("component", "allocatable")
        return array

    def subscript(self, low, high, count, vectors):
        """Selects `count` elements. A vector's declaration is added to `vectors`, if allowed."""
        if vectors is not None and count and self.random.random() < 0.5:
            name = f"v{len(vectors)}"
            vectors.append(f"integer({self.random.choice([1, 2, 4, 8])}) :: {name}({count}) = "
                           f"{self.random.sample(range(low, high + 1), count)}")
            return name
        if count == 0:
            return f"{low + 1}:{low}"
        step = self.random.choice([1, self.random.randint(1, (high - low) // max(count - 1, 1))])
        first = self.random.randint(low, high - step * (count - 1))
        last = first + step * (count - 1)
        if self.random.random() < 0.3:
            return f"{last}:{first}:{-step}"
        if vectors is not None:  # gfortran 11 to 14 crash on an omitted bound beside a vector.
            return f"{first}:{last}:{step}"
        return f"{'' if first == low else first}:{'' if last == high else last}:{step}"

    def sections(self, dest, source, vectors):
        """Subscripts for both sides, which conform or have a scalar on the right."""
        most = min(len(dest.bounds), len(source.bounds))
        rank = self.random.choice([most, self.random.randint(0, most)])
        spreads = self.random.random() < 0.15
        if spreads:
            rank = len(dest.bounds)
        sides = [dest] if spreads else [dest, source]
        axes = [sorted(self.random.sample(range(len(side.bounds)), rank)) for side in sides]
        words = [[str(self.random.randint(*pair)) for pair in side.bounds]
                 for side in (dest, source)]
        for each in zip(*axes):
            pairs = [side.bounds[axis] for side, axis in zip(sides, each)]
            room = min(high - low + 1 for low, high in pairs)
            count = self.random.choice([room, self.random.randint(1, room)])
            if self.random.random() < 0.03:
                count = 0
            for side, (axis, pair) in enumerate(zip(each, pairs)):
                words[side][axis] = self.subscript(*pair, count, vectors[side])
        return [f"({', '.join(side)})" if side else "" for side in words]

    def crashes_compiler(self, dest, source, dest_image, source_image, left, right):
        if self.gfortran < 15:
            # These versions crash on a vector subscript among scalar ones,
            if any("v" in subscripts and rank_of(subscripts) < len(side.bounds)
                   and side.storage != "component"
                   for side, subscripts in ((dest, left), (source, right))):
                return True
            # and on most mixtures of a component with another kind of coarray.
            if not source_image or (dest.storage == "component") == (source.storage == "component"):
                return False
            return dest.storage == "component" or not dest.bounds
        if not dest_image:
            return False
        # Later ones corrupt their heap if a section in a put has a lower rank than its array.
        if 0 < rank_of(left) < len(dest.bounds) or (
                source_image and 0 < rank_of(right) < len(source.bounds)):
            return True
        # They also crash on a character component that goes from one image to another.
        return source_image and source.storage == "component" and "character" in source.type

    def assignment(self, number):
        dest, source = self.random.sample(self.random.choices(self.families, [4, 1, 2])[0], 2)
        # Where the statement finds each side, and whose values then arrive on this image.
        dest_image, source_image, origin = self.random.choice([
            ("next", "", "previous"), ("", "next", "next"),
            ("next", "previous", "modulo(me - 3, n) + 1")])
        vectors = []
        left, right = self.sections(dest, source, [
            vectors if image and may_have_vector(side, other) and self.random.random() < 0.4
            else None
            for side, image, other in ((dest, dest_image, source), (source, source_image, dest))])
        if self.crashes_compiler(dest, source, dest_image, source_image, left, right):
            return self.assignment(number)
        # gfortran 11 to 14 crash on some puts from a coarray, so a put reads the model.
        value = source.on(source_image, right) if source_image else f"{source.model}{right}"
        statement = f"{dest.on(dest_image, left)} = {value}"
        equals = ".eqv." if dest.type.startswith("logical") else "=="
        verdict = f"{'all' if dest.bounds else ''}({dest.on()} {equals} {dest.model})"
        context = "; ".join([f"{side.storage} {side.type} {side.name}{side.dimensions()}"
                             for side in (dest, source)] + vectors)
        return "\n".join([
            f"subroutine assignment{number}()", *vectors,
            *(f"call fill_{side.name}(me); {side.on('', side.dimensions(deferred=True))} = "
              f"{side.model}" for side in (dest, source)),
            "sync all", statement, "sync all", f"call fill_{source.name}({origin})",
            f"{dest.model}{left} = {source.model}{right}",
            f"call check(logical({verdict}, 4), '{statement} ! {context}')", "end subroutine"])

    def program(self):
        components, variables, allocations = [], [], []
        for array in self.arrays:
            shape, deferred = array.dimensions(), array.dimensions(deferred=True)
            variables.append(f"{array.type} :: {array.model}{shape}")
            if array.storage == "static":
                variables.append(f"{array.type} :: {array.name}{shape}[*]")
            elif array.storage == "allocatable":
                variables.append(f"{array.type}, allocatable :: {array.name}{deferred}[:]")
                allocations.append(f"allocate ({array.name}{shape}[*])")
            else:
                components.append(f"{array.type}, allocatable :: {array.name}{deferred}")
                allocations.append(f"allocate (box%{array.name}{shape})")
        return "\n".join([
            "module types", "use coarray_checks", "implicit none",
            "integer, parameter :: widest = maxval(integer_kinds)",
            "integer, parameter :: extended = real_kinds(3), quad = maxval(real_kinds)",
            "type components", *components, "end type", "end module",
            "use types", "implicit none", "type(components), save :: box[*]",
            "integer :: salt", *variables, "call find_neighbours()", *allocations,
            *(f"call assignment{number}()" for number in range(ASSIGNMENTS)), "call finish()",
            "contains", HELPERS, *(array.filler(salt) for salt, array in enumerate(self.arrays)),
            *map(self.assignment, range(ASSIGNMENTS)), "end\n"])


@needs_fortran
class RandomAssignments(TestCase):
    def test_each_matches_the_local_assignment(self):
        source = SCRATCH / "assignments.f90"
        source.write_text(Generator(SEED, gfortran_version()).program())
        program = coarray_program(str(source), "-ffree-line-length-none")
        for images, env in (1, MEMORY), (3, MEMORY), (4, MIXED):
            with self.subTest(seed=SEED, images=images, env=env):
                self.assert_succeeds(launch(program, pes=images, env=env), ["ok"] * images)


if __name__ == "__main__":
    unittest.main()
