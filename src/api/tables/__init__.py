"""The public API: signatures and prose, each family once."""

from . import atomics, collectives, memory, rma, setup, synchronization, teams, vendors

# Each chapter's entry points are one translation unit. Makefile.mk lists the same names.
CHAPTERS = {
    "runtime": setup.FAMILIES + memory.FAMILIES + teams.FAMILIES,
    "rma": rma.FAMILIES,
    "atomics": atomics.FAMILIES,
    "synchronization": synchronization.FAMILIES,
    "collectives": collectives.MOVING,
    "reductions": collectives.COMBINING,
    "vendors": vendors.FAMILIES,
}

FAMILIES = tuple(family for families in CHAPTERS.values() for family in families)
