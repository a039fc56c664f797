"""Where the Fortran module departs from the C routines that it is made from."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Kind:
    """A Fortran type and kind."""

    name: str  # Part of a specific procedure's name.
    declaration: str
    type: str  # In C++.
    like: str = ""  # It has the arithmetic routines of this element. Every kind can be moved.
    has_value: bool = True  # C and Fortran pass a value of it in the same way.


INT32 = Kind("i4", "integer(c_int32_t)", "int32_t", like="int")
INT64 = Kind("i8", "integer(c_int64_t)", "int64_t", like="long")
CHARACTER = Kind("ch", "character(len=*)", "char", has_value=False)
LOGICAL = Kind("l4", "logical(4)", "int32_t")
KINDS = (
    Kind("i1", "integer(c_int8_t)", "int8_t", like="schar"),
    Kind("i2", "integer(c_int16_t)", "int16_t", like="short"),
    INT32,
    INT64,
    Kind("r4", "real(c_float)", "float", like="float"),
    Kind("r8", "real(c_double)", "double", like="double"),
    Kind("r16", "real(16)", "weft::api::Quad", like="longdouble", has_value=False),
    Kind("c4", "complex(c_float_complex)", "float _Complex", like="complexf"),
    Kind("c8", "complex(c_double_complex)", "double _Complex", like="complexd"),
    Kind("l1", "logical(c_bool)", "int8_t"),
    LOGICAL,
    CHARACTER,
)

# Counts, strides, signals' values and locks come in both.
INTEGERS = (INT32, INT64)

# The release in which the module came. A later row has its own.
SINCE = "0.3"

# Fortran ignores case, so it would take these two routines for the constants of the same names.
RENAMED = {"shmem_signal_set": "shmem_set_signal", "shmem_signal_add": "shmem_add_signal"}
SECOND_NAMES = {"shmem_team_sync": "shmem_sync"}

# A routine that returns an int becomes a subroutine with an optional `stat`, unless it is here.
INTEGER_FUNCTIONS = {"shmem_my_pe", "shmem_n_pes", "shmem_team_my_pe", "shmem_team_n_pes",
                     "shmem_team_translate_pe", "shmem_test_lock"}
LOGICAL_FUNCTIONS = {"shmem_pe_accessible", "shmem_addr_accessible", "shmem_test",
                     "shmem_test_all", "shmem_test_all_vector"}
