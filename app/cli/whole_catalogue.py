"""`alsobought import --whole-catalogue`: its refusals, its question and its report."""

import sys
from collections.abc import Iterable, Sequence

from typer import echo

from app.cli.asking import confirm
from app.dashboard.wording import counted
from app.domain.errors import Problem
from app.domain.products import Product
from app.domain.values import shown
from app.files.checking import InputFile
from app.files.products.whole import Difference, compare

_MOST_NAMED = 5
_REMEDY = "leave out --whole-catalogue. Nothing was imported."


def difference_of(files: Sequence[InputFile], stored: Iterable[Product]) -> Difference:
    """Takes files that have been checked."""
    changes = [change for file in files for change in file.products]
    if not changes:
        raise Problem(f"no file lists any product. Add the catalogue's file, or {_REMEDY}")
    in_bad_rows: set[str] = set()
    for file in files:
        if file.in_bad_rows is None:
            raise Problem(
                f"{file.name}: a bad row does not say which product it is, so that product would "
                f"pass for missing. The first bad row is {file.findings.first_faults()[0]}. "
                f"Correct the file, or {_REMEDY}"
            )
        in_bad_rows |= file.in_bad_rows
    return compare(stored, changes, in_bad_rows)


def ask(difference: Difference) -> None:
    """A feed that was cut short, or that has other ids, must not empty the lists unattended."""
    lack = f"lack {_missing(difference)}. That is over a fifth"
    if not sys.stdin.isatty():
        raise Problem(
            f"the files {lack}. Check that they are whole and have the shop's ids, and then pass "
            "--yes to make those unavailable. Nothing was imported."
        )
    confirm(f"The files {lack}. Make those unavailable?", "imports")


def show(difference: Difference, dry_run: bool) -> None:
    verb = "Would make" if dry_run else "Made"
    if difference.missing:
        echo(f"{verb} unavailable, as the files lack them: {_missing(difference)}.")
    else:
        echo("The files lack no available product.")
    if dry_run and difference.needs_consent:
        echo("That is over a fifth, so the import would ask first, or need --yes.")
    if count := len(difference.returning):
        echo(f"{verb} available again, as the files have them: {counted(count, 'product')}.")
    if count := difference.unnamed_variants:
        echo(f"Kept {counted(count, 'variant')} whose products the files have with no variant.")


def _missing(difference: Difference) -> str:
    shares = {"product": difference.products, "variant": difference.variants}
    counts = (
        f"{share.missing:,} of {counted(share.available, f'available {noun}')}"
        for noun, share in shares.items()
        if share.missing
    )
    names = (shown(product.product_id) for product in difference.missing[:_MOST_NAMED])
    more = ", ..." if len(difference.missing) > _MOST_NAMED else ""
    return f"{' and '.join(counts)} ({', '.join(names)}{more})"
