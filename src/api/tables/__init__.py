"""The public API: signatures and prose, each family once."""

from . import (atomics, collectives, memory, messaging, more_atomics, resources, rma, setup,
               synchronization, teams, vendors)

# Each chapter's entry points are one translation unit. Makefile.mk lists the same names.
CHAPTERS = {
    "runtime": setup.FAMILIES + memory.FAMILIES + teams.FAMILIES,
    "rma": rma.FAMILIES,
    "atomics": atomics.FAMILIES,
    "synchronization": synchronization.FAMILIES,
    "collectives": collectives.MOVING,
    "reductions": (*collectives.COMBINING, messaging.COLLECTIVE),  # They share their kernels.
    "vendors": vendors.FAMILIES,
    "extensions": more_atomics.FAMILIES + messaging.FAMILIES + resources.FAMILIES,
}

FAMILIES = tuple(family for families in CHAPTERS.values() for family in families)
