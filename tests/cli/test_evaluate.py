import json

import pytest

from tests.service import Installation
from tests.training.shops import aisles


@pytest.mark.slow
def test_evaluate_prints_a_table_or_json(tmp_path):
    shop = Installation(tmp_path)
    lines = "".join(f"{row.user},{row.product},{row.time},{row.order}\n" for row in aisles(100, 3))
    shop.run("import", "-", input="user_id,product_id,timestamp,order_id\n" + lines)
    result = json.loads(shop.run("evaluate", "--json").stdout)
    table = shop.run_in_process("evaluate")
    assert table.endswith(result["summary"] + "\n")
    for figures in result["lists"]["new"]["methods"].values():
        assert "{value:.3f} ± {margin:.3f}".format(**figures["ndcg"]) in table
