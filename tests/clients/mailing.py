"""A mailing from a real service, for the tests that follow its links into a shop."""

import csv
import io


def mailed(service, *emails, k=6):
    """Each subscriber's row of the wide export."""
    (service.installation.folder / "subscribers.csv").write_text("\n".join(["email", *emails]))
    options = "--wide", "--users", "subscribers.csv", "-k", k
    output = service.installation.run_in_process("export", "recommendations", *options)
    return list(csv.DictReader(io.StringIO(output)))


def reported(service, placement="mailing"):
    rows = service.client.get("/v1/reports").json()["placements"]
    (row,) = (row for row in rows if row["placement"] == placement)
    return row["served"], row["clicks"], row["orders"], row["revenue"]
