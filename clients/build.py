"""Build each platform's installable zip: `python clients/build.py [FOLDER]`.

A platform is a folder here with an `alsobought` folder inside. Its zip holds that folder, the
licence, and the PHP client as `client/`.
"""

import json
import re
import sys
import time
import zipfile
from pathlib import Path

CLIENTS = Path(__file__).resolve().parent
CLIENT = CLIENTS / "php"
# A text in single quotes that goes to one of WordPress's translation functions, or to Messages.
TRANSLATED = re.compile(r"(?:__|_e|->say)\(\s*'((?:[^'\\]|\\.)*)'")


def contents(platform: str) -> dict[str, bytes]:
    """Files by their name inside the zip's folder."""
    source = CLIENTS / platform / "alsobought"
    own = [path for path in source.rglob("*") if path.is_file()]
    client = [CLIENT / "autoload.php", *CLIENT.glob("src/**/*.php")]
    paths = (
        {path.relative_to(source).as_posix(): path for path in own}
        | {f"client/{path.relative_to(CLIENT).as_posix()}": path for path in client}
        | {"LICENSE": CLIENT / "LICENSE"}
    )
    files = {name: path.read_bytes() for name, path in paths.items()}
    if platform == "woocommerce":
        files["languages/alsobought.pot"] = translation_template(files).encode()
    return files


def translation_template(files: dict[str, bytes]) -> str:
    """WordPress's own tools would miss the sentences that the client shares between platforms."""
    entries = {
        "msgid " + _quoted(text.replace("\\'", "'"))
        for name, code in files.items()
        if name.endswith(".php")
        for text in TRANSLATED.findall(code.decode())
    }
    if "block/block.json" in files:
        block = json.loads(files["block/block.json"])
        entries |= {
            f'msgctxt "block {field}"\nmsgid {_quoted(block[field])}'
            for field in ("title", "description")
        }
    header = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n'
    return header + "".join(f'\n{entry}\nmsgstr ""\n' for entry in sorted(entries))


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def build(platform: str, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    target = folder / f"alsobought-{platform}.zip"
    # PrestaShop unpacks files with their dates, by which PHP's OPcache tells that they are new.
    changed_at = max(path.stat().st_mtime for path in CLIENTS.rglob("*.php"))
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in sorted(contents(platform).items()):
            entry = zipfile.ZipInfo(f"alsobought/{name}", time.gmtime(changed_at)[:6])
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return target


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else CLIENTS.parent / "dist"
    for source in sorted(CLIENTS.glob("*/alsobought")):
        print(build(source.parent.name, folder))
