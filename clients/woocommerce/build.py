"""Build the installable plugin: `python clients/woocommerce/build.py [ZIP]`."""

import sys
import zipfile
from pathlib import Path

CLIENTS = Path(__file__).resolve().parent.parent
PLUGIN = CLIENTS / "woocommerce" / "alsobought"
CLIENT = CLIENTS / "php"


def contents() -> dict[str, Path]:
    """Source files by their name inside the plugin's folder."""
    plugin = [*PLUGIN.rglob("*.php"), *PLUGIN.rglob("*.js")]
    client = [CLIENT / "autoload.php", *CLIENT.glob("src/*.php")]
    return (
        {path.relative_to(PLUGIN).as_posix(): path for path in plugin}
        | {f"client/{path.relative_to(CLIENT).as_posix()}": path for path in client}
        | {"LICENSE": CLIENT / "LICENSE"}
    )


def build(target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w") as archive:
        for name, path in sorted(contents().items()):
            # A fixed date and mode make the same sources give the same bytes.
            entry = zipfile.ZipInfo(f"alsobought/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, path.read_bytes(), zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    default = CLIENTS.parent / "dist" / "alsobought-woocommerce.zip"
    target = Path(sys.argv[1]) if len(sys.argv) > 1 else default
    build(target)
    print(target)
