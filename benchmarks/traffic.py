"""A live shop's pages at a fixed rate: python traffic.py URL KEY FILE RATE

Each line of the file is a user, a product and a type of event. Its page opens a connection, asks
for three lists in one batch, and then sends the event. Every 50th page also changes its product's
stock or price. A page starts when it is due, whether or not the earlier ones have been answered,
and its time counts from then. So a stall shows in every page that it would have held up.
"""

import asyncio
import gc
import json
import re
import sys
import time
from collections import defaultdict
from pathlib import Path
from urllib.parse import urlsplit

import uvloop

CHANGE_EVERY = 50


class Traffic:
    def __init__(self, url, key):
        self.address, self.key = urlsplit(url), key
        self.seconds = defaultdict(list)

    async def run(self, visits, rate):
        started = time.perf_counter()
        async with asyncio.TaskGroup() as pages:
            for number, visit in enumerate(visits):
                due = started + number / rate
                await asyncio.sleep(due - time.perf_counter())
                pages.create_task(self.page(number, min(due, time.perf_counter()), *visit))

    async def page(self, number, due, user_id, product_id, kind):
        reader, writer = await asyncio.open_connection(self.address.hostname, self.address.port)

        async def post(path, value):
            body = json.dumps(value)
            head = f"POST /v1/{path} HTTP/1.1\r\nHost: shop\r\nX-API-Key: {self.key}\r\n"
            writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
            answer = await reader.readuntil(b"\r\n\r\n")
            answer += await reader.readexactly(int(re.search(rb"length: (\d+)", answer)[1]))
            assert answer.startswith(b"HTTP/1.1 200"), answer
            return answer

        lists = [
            {"list": "recommendations", "user_id": user_id, "product_id": product_id},
            {"list": "similar", "product_id": product_id},
            {"list": "bought-together", "product_id": product_id},
        ]
        answer = await post("batch", {"lists": lists})
        assert answer.count(b'"product_id"') == 30, answer
        assert b'"degraded":true' not in answer, answer
        self.seconds["lists"].append((listed := time.perf_counter()) - due)
        await post("events", {"user_id": user_id, "product_id": product_id, "type": kind})
        self.seconds["events"].append(time.perf_counter() - listed)
        if number % CHANGE_EVERY == 0:
            turn = number // CHANGE_EVERY
            change = {"price": 10 + turn % 90} if turn % 2 else {"available": turn % 4 == 0}
            await post("products", {"product_id": product_id, **change})
        writer.close()


def main(url, key, file, rate):
    gc.disable()
    traffic = Traffic(url, key)
    visits = [line.split("\t") for line in Path(file).read_text().splitlines()]
    uvloop.run(traffic.run(visits, int(rate)))
    times = {name: [1000 * s for s in each] for name, each in traffic.seconds.items()}
    json.dump(times, sys.stdout)


if __name__ == "__main__":
    main(*sys.argv[1:])
