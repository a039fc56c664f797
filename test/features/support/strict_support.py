"""Running jobs on the strict provider of test/strict, and reading what it counted."""

from support import BUILD


def card(model, **settings):
    """The environment of a job whose PEs all meet through this model."""
    return {"STRICT_MODEL": model, "FI_PROVIDER_PATH": str(BUILD / "test/strict/.libs"),
            "SHMEM_TRANSPORT": "ofi", "SHMEM_OFI_PROVIDER": model, "SHMEM_OFI_DOMAIN": "strict",
            **settings}


def endpoints(result):
    """For each endpoint of a job that ran with STRICT_COUNTS, its counts by name."""
    rows = [line.split() for line in result.stdout.splitlines()]
    return [{name: int(count) for name, count in (pair.split("=") for pair in row[1:])}
            for row in rows if row[0] == "endpoint"]
