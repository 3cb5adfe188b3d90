"""The commands and their options. Each loads its code only when it runs, so `--help` is quick."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Exit, Option, Typer

from app.cli.processor import check_processor
from app.cli.shop_option import WithShopOption, chosen_shop
from app.domain.errors import Problem
from app.domain.filters import MOST_DAYS
from app.domain.keys import Scope
lazy from app.cli import (
    backup,
    evaluate,
    every_shop,
    exporting,
    importing,
    keys,
    newsletter,
    serving,
    shops,
    supervisor,
    training,
)
lazy from app.cli.demo import command as demo_command
lazy from app.cli.stores import MAIN, describe_store, with_own_settings
lazy from app.scratch import clear_abandoned
lazy from app.settings import Settings, read_settings
lazy from app.shared_settings import command_settings


def _group(purpose: str) -> Typer:
    return Typer(
        help=purpose,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        # Typer's tracebacks print local variables, which hold keys and user ids.
        pretty_exceptions_enable=False,
    )


cli = _group("Product recommendations for a small shop. Settings are ALSOBOUGHT_* variables.")
export_commands = _group(
    "Write events, products, each customer's list or a product's audience as CSV."
)
key_commands = _group("Create, list and revoke API keys.")
shop_commands = _group("Host more shops beside the main one. All of these work while it runs.")
cli.add_typer(export_commands, name="export")
cli.add_typer(key_commands, name="keys")
cli.add_typer(shop_commands, name="shops")

Output = Annotated[
    Path | None, Option("--output", "-o", help="A file, in place of standard output.")
]
Users = Annotated[
    Path | None,
    Option(help="User ids or e-mail addresses, one a line, or a table with either column."),
]
NewShop = Annotated[str, Argument(help="Lower-case letters, digits and hyphens.")]
AllShops = Annotated[bool, Option("--all", help="The main shop and every hosted one.")]
Repeated = Annotated[list[str] | None, Option(help="May be repeated.")]


def main() -> None:
    try:
        check_processor()
        cli(prog_name="alsobought")
    except Problem as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f": {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}")


def _settings(*, is_daemon: bool = False) -> Settings:
    """The settings of the shop that the command is for."""
    return with_own_settings(_installation(is_daemon=is_daemon))


def _installation(*, is_daemon: bool = False, for_all_shops: bool = False) -> Settings:
    """Reads the settings, clears what killed commands left behind, and prints which store is used.

    `serve` and `worker` report their store themselves, because their standard error is a JSON log.
    """
    settings = read_settings() if is_daemon else command_settings()
    if for_all_shops and chosen_shop.get():
        raise Problem("give either --all or --shop")
    shop = MAIN if for_all_shops else chosen_shop.get() or settings.shop
    settings = settings.model_copy(update={"shop": None if shop == MAIN else shop})
    clear_abandoned()
    clear_abandoned(settings.data_dir)
    if not is_daemon:
        print(describe_store(settings), file=sys.stderr)
    return settings


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"alsobought {version('alsobought')}")
        raise Exit


@cli.callback(cls=WithShopOption)
def general_options(
    _: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@cli.command()
def serve(
    host: Annotated[str, Option(help="0.0.0.0 lets other machines connect.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65_535)] = 8080,
    workers: Annotated[int, Option(min=1, help="API processes.")] = 1,
    no_worker: Annotated[
        bool, Option("--no-worker", help="Leave training to another process.")
    ] = False,
    demo: Annotated[
        bool, Option("--demo", help="Serve a generated shop from a separate store.")
    ] = False,
) -> None:
    """Migrate, serve HTTP, and train in the background."""
    if demo:
        demo_command.serve(host, port, workers, with_worker=not no_worker)
    else:
        serving.serve(_settings(is_daemon=True), host, port, workers, with_worker=not no_worker)


@cli.command()
def worker() -> None:
    """Train in the background, without serving HTTP."""
    supervisor.work(_settings(is_daemon=True))


@cli.command("import")
def import_files(
    files: Annotated[list[str], Argument(metavar="FILE...", help="- is standard input.")],
    dry_run: Annotated[
        bool, Option("--dry-run", help="Check, and show how columns are read.")
    ] = False,
    skip_bad_rows: Annotated[bool, Option("--skip-bad-rows", help="Load the other rows.")] = False,
    timezone: Annotated[
        str | None, Option(help="For times that name no zone, such as Europe/Berlin.")
    ] = None,
    column: Annotated[
        list[str] | None, Option(metavar="NAME=HEADER", help="Which header holds a field.")
    ] = None,
    ignore: Annotated[
        list[str] | None, Option(metavar="HEADER", help="A column that does not matter, or *.")
    ] = None,
    words: Annotated[
        list[str] | None,
        Option("--map", metavar="WORD=MEANING", help="What a status or a type means."),
    ] = None,
    header: Annotated[
        str | None, Option(metavar="NAME,NAME,...", help="The columns of a file with no header.")
    ] = None,
    date_order: Annotated[
        str | None, Option(metavar="dmy|mdy", help="How to read 01/02/2026.")
    ] = None,
    is_whole: Annotated[
        bool, Option("--whole-catalogue", help="Make the products that the files lack unavailable.")
    ] = False,
    yes: Annotated[
        bool, Option("--yes", help="Do not ask first if that is over a fifth of them.")
    ] = False,
) -> None:
    """Load events or products from CSV, TSV, Excel, JSON or a product feed."""
    importing.run(
        _settings(),
        files,
        dry_run=dry_run,
        skip_bad_rows=skip_bad_rows,
        timezone=timezone,
        columns=column or [],
        ignored=ignore or [],
        words=words or [],
        header=header,
        date_order=date_order,
        is_whole=is_whole,
        is_confirmed=yes,
    )


@export_commands.command("events")
def export_events(output: Output = None) -> None:
    """Every event, as `import` reads it back. This is not a backup."""
    exporting.events(_settings(), output)


@export_commands.command("products")
def export_products(output: Output = None) -> None:
    """The catalogue, as `import` reads it back."""
    exporting.products(_settings(), output)


@export_commands.command("recommendations")
def export_recommendations(
    context: Context,
    users: Users = None,
    k: Annotated[int, Option("-k", min=1, max=200, help="Products for each customer.")] = 10,
    output: Output = None,
    category: Repeated = None,
    exclude_category: Repeated = None,
    brand: Repeated = None,
    tag: Repeated = None,
    exclude_tag: Repeated = None,
    attribute: Repeated = None,
    exclude_attribute: Repeated = None,
    only: Repeated = None,
    exclude: Repeated = None,
    min_price: Annotated[float | None, Option(min=0)] = None,
    max_price: Annotated[float | None, Option(min=0)] = None,
    newer_than: Annotated[
        int | None, Option(min=1, max=MOST_DAYS, help="Created at most this many days ago.")
    ] = None,
    max_per_category: Annotated[int | None, Option(min=1)] = None,
    fallback: Annotated[bool, Option(help="Pad short lists with popular products.")] = True,
    placement: Annotated[
        str | None, Option(help="For rules and reports. With --wide, it is mailing by default.")
    ] = None,
    wide: Annotated[
        bool, Option("--wide", help="One row for each subscriber, with links that earn in reports.")
    ] = False,
) -> None:
    """Each customer's best products, for a newsletter. The filters are those of the API's lists."""
    newsletter.recommendations(_settings(), users, context.params, output, is_wide=wide)


@export_commands.command("audience")
def export_audience(
    product: Annotated[str, Option(help="The product's id.")],
    users: Users = None,
    k: Annotated[int, Option("-k", min=1, help="How many customers.")] = 100,
    output: Output = None,
) -> None:
    """The customers who are likeliest to buy a product."""
    newsletter.audience(_settings(), product, users, k, output)


@cli.command()
def train() -> None:
    """Train and publish a model now."""
    training.train_once(_settings())


@cli.command("evaluate")
def evaluate_model(as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False) -> None:
    """Show how the model and plain lists do on the shop's latest orders."""
    evaluate.run(_settings(), as_json)


@cli.command("backup")
def back_up(
    file: Annotated[Path, Argument(help="- is standard output. With --all, a folder.")],
    is_for_all: AllShops = False,
) -> None:
    """Save everything but the models to one file, while the service runs."""
    save = backup.back_up_all if is_for_all else backup.back_up
    save(_installation(for_all_shops=is_for_all), file)


@cli.command()
def restore(
    file: Annotated[Path, Argument(help="- is standard input.")],
    yes: Annotated[bool, Option("--yes", help="Do not ask before replacing the data.")] = False,
    resume_experiment: Annotated[
        bool,
        Option("--resume-experiment", help="On a new store, keep the backup's experiment running."),
    ] = False,
) -> None:
    """Check a backup, then replace the store with it. Erasures and revoked keys still hold."""
    backup.restore(_installation(), file, is_confirmed=yes, resume=resume_experiment)


@cli.command()
def migrate(is_for_all: AllShops = False) -> None:
    """Create or upgrade the database's schema, for every shop unless one is named."""
    every_shop.migrate(_installation(for_all_shops=is_for_all))


@key_commands.command("create")
def create_key(
    scope: Annotated[
        Scope,
        Option(
            help="read: lists. write: also events and products. viewer: reports. "
            "merchandiser: also rules. admin: everything in its shop. operator: every shop."
        ),
    ] = Scope.WRITE,
    name: Annotated[str, Option(help="Whom or what it is for.")] = "",
) -> None:
    """Print a new key. It cannot be shown again."""
    keys.create(_settings(), scope, name)


@key_commands.command("list")
def list_keys() -> None:
    """Show each stored key's id, scope and name."""
    keys.show(_settings())


@key_commands.command("revoke")
def revoke_key(
    key: Annotated[str, Argument(metavar="ID", help="Its id, or the key itself.")],
) -> None:
    """Stop a key from working, everywhere."""
    keys.revoke(_settings(), key)


@shop_commands.command("add")
def add_shop(name: NewShop) -> None:
    """Make an empty shop, which is served under /shops/NAME/."""
    shops.add(_installation(for_all_shops=True), name)


@shop_commands.command("set")
def set_shop(
    name: str,
    pairs: Annotated[
        list[str], Argument(metavar="SETTING=VALUE...", help="SETTING= brings back the default.")
    ],
) -> None:
    """Change a shop's settings, such as timezone=Europe/Berlin."""
    shops.change_settings(_installation(for_all_shops=True), name, pairs)


@shop_commands.command("show")
def show_shop(name: str) -> None:
    """Show a shop's settings, but not its secret."""
    shops.show(_installation(for_all_shops=True), name)


@shop_commands.command("copy")
def copy_shop(
    source: Annotated[str, Argument(help="A shop's name, or / for the main shop.")], name: NewShop
) -> None:
    """Make a shop with another's data, rules and settings, and none of its keys or connection."""
    shops.copy(_installation(for_all_shops=True), source, name)


@shop_commands.command("list")
def list_shops() -> None:
    """Show each hosted shop's size, and when it was last trained."""
    shops.show_all(_installation(for_all_shops=True))


@shop_commands.command("remove")
def remove_shop(
    name: str, yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Delete a shop with all its data, keys and models."""
    shops.remove(_installation(for_all_shops=True), name, is_confirmed=yes)
