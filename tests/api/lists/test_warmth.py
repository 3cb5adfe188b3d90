"""No request may wait for a kernel to compile."""

import shutil
import subprocess
import sys
from pathlib import Path

# In a process of its own, since training in this one has already loaded the kernels.
SCRIPT = """
import gc, sys
from pathlib import Path
from tests.api.harness import Api, event
from tests.api.lists.test_lists import ALL_LISTS
from tests.api.variety import fashion_shop

def compiled():
    kernels = [each for each in gc.get_objects() if type(each).__name__ == "CPUDispatcher"]
    return {(each.__name__, len(each.signatures)) for each in kernels if each.signatures}

with Api(Path(sys.argv[1])) as api:
    before = compiled()
    api.post("products", {"product_id": "new", "title": "green leaf", "boost": 2})
    api.post("events", [event("guest", product, "view") for product in ("tea1", "new")])
    api.ok("PUT", "users", {"interests": ["Tools"]}, id="guest")
    guest = "recommendations", {"user_id": "guest", "product_id": "tea2"}
    for name, params in [*ALL_LISTS, guest]:
        for more in {}, {"k": 200}, {"only": ["tool3", "new"]}, {"max_per_category": 1}:
            api.get(name, **params, **more)
    api.get("predicted-ratings", user_id="tea-fan0", product_id=["tea1", "unknown"])
    # So far the shop's kinds were broad, which turns most rules of variety off.
    api.post("products", fashion_shop.catalogue())
    for name in "similar", "bought-together", "recommendations":
        for page in "men-shirt-0-red", "all-umbrella-0-red", "tea1":
            for more in {}, {"k": 200}, {"max_per_category": 1}, {"against": "tool3"}:
                api.get(name, product_id=page, **more)
    api.get("bought-together", product_id=["tea1", "kids-boot-0-red"])
    print(len(before) > 5, compiled() - before)
"""


def test_a_ready_service_has_every_kernel_that_its_lists_need(trained_store, tmp_path):
    shutil.copytree(trained_store, tmp_path, dirs_exist_ok=True)
    root = Path(__file__).parents[3]
    output = subprocess.check_output([sys.executable, "-c", SCRIPT, tmp_path], cwd=root, text=True)
    assert output == "True set()\n"
