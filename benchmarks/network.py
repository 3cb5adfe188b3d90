"""python -m benchmarks.network

What a network adds to a PHP page of three lists: the real client asks a hosted shop through
deploy/Caddyfile, and a relay on loopback delays each direction. It needs PHP and Caddy.
"""

import asyncio
import re
import ssl
import tempfile
from contextlib import suppress
from pathlib import Path

import httpx

from tests.caddy import caddy
from tests.databases import eventually
from tests.production.traffic import PRODUCTS, ok, orders
from tests.service import Installation

ROUND_TRIPS_MS = 0, 5, 15, 30, 45, 100
PAGES = 21
PAGE = Path(__file__).with_name("page.php")


async def _carry(reader, writer, seconds):
    loop = asyncio.get_running_loop()
    with suppress(ConnectionError):
        while data := await reader.read(1 << 16):
            loop.call_later(seconds, writer.write, data)
    loop.call_later(seconds, writer.close)


async def page_ms(url, port, round_trip, trusted, *arguments):
    """`url` has a place for the relay's port."""

    async def relay(from_php, to_php):
        from_server, to_server = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.sleep(round_trip)  # TCP's handshake, which the kernel has answered at once
        half = round_trip / 2
        await asyncio.gather(_carry(from_php, to_server, half), _carry(from_server, to_php, half))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        address = url.format(server.sockets[0].getsockname()[1])
        command = ["php", "-d", f"curl.cainfo={trusted}", PAGE, "ours", address, *arguments]
        php = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
        output, _ = await php.communicate()
    return float(output)


def main(folder):
    host = Installation(folder)
    host.run_in_process("shops", "add", "tea")
    made = host.run_in_process("--shop", "tea", "keys", "create", "--scope", "write")
    key, pages = re.search(r"ab_\w+", made)[0], folder / "pages"
    pages.write_text("".join(f"customer-{n}\tp{n % PRODUCTS}\n" for n in range(PAGES)))
    with host.serve("--no-worker") as service, caddy(folder, service.port) as (port, authority):
        shop = f"{service.url}/shops/tea"
        with httpx.Client(base_url=shop, headers={"X-API-Key": key}, trust_env=False) as client:
            eventually(lambda: client.get("/readyz").is_success)
            ok(client.post("/v1/events", json=orders()))
        # curl parses the whole list of authorities for each page.
        usual = Path(ssl.get_default_verify_paths().capath, "ca-certificates.crt").read_text()
        (bundle := folder / "bundle.crt").write_text(usual + authority.read_text())
        routes = {
            "HTTP": ("http://localhost:{}/shops/tea", service.port, bundle),
            "HTTPS": ("https://localhost:{}/shops/tea", port, bundle),
            "HTTPS, one authority": ("https://localhost:{}/shops/tea", port, authority),
        }
        print(f"| round trip | {' | '.join(routes)} |")
        for ms in ROUND_TRIPS_MS:
            times = [
                asyncio.run(page_ms(url, to, ms / 1000, trusted, key, pages, "0", "5"))
                for url, to, trusted in routes.values()
            ]
            print(f"| {ms} ms | {' | '.join(f'{each:.0f} ms' for each in times)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
