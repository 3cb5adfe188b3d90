import pytest

from app.domain.errors import Problem
from app.files.mailing import decimals_of, link
from app.files.recipients import read_recipients

ADA, BEN = "Ada@example.com", "ben@example.com"


def recipients(folder, text):
    (folder / "list.csv").write_text(text)
    return read_recipients(str(folder / "list.csv"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"42\n{ADA}\n\n42\n", [("42", None), (None, ADA)]),
        (f"Email Address,First Name\n{ADA},Ada\n {ADA.lower()},Ada\n", [(None, ADA)]),
        (f"Vorname;E-Mail-Adresse\nAda;{ADA}\nBen;{BEN}\n", [(None, ADA), (None, BEN)]),
        (f"E-Mail-Adresse\n{ADA}\n", [(None, ADA)]),
        (f"user_id,email\n0,{ADA}\n0,{BEN}\n7,-\n,\n", [(None, ADA), (None, BEN), ("7", None)]),
        (f"email,user_id\n{ADA},42.0\n{BEN},\n", [("42", ADA), (None, BEN)]),
        ("user_id\n42.0\nann\n", [("42.0", None), ("ann", None)]),
    ],
)
def test_subscribers_are_read_once_each_as_the_file_names_them(tmp_path, text, expected):
    assert recipients(tmp_path, text) == expected


def test_a_bad_address_is_refused_with_its_line(tmp_path):
    with pytest.raises(Problem, match=r"list\.csv: line 3: .* lacks an @"):
        recipients(tmp_path, f"email\n{ADA}\nben.example.com\n")


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("/mug", "/mug?alsobought=ID#alsobought=ID"),
        ("/?p=1", "/?p=1&alsobought=ID#alsobought=ID"),
        ("/1-mug.html#/1-size-s", "/1-mug.html?alsobought=ID#/1-size-s&alsobought=ID"),
    ],
)
def test_a_link_keeps_its_own_query_and_fragment(url, expected):
    assert link(url, "ID") == expected


@pytest.mark.parametrize(
    ("prices", "decimals"),
    [([], 0), ([1200, 980], 0), ([4.5, 12], 2), ([4.999, 5, 6.1], 2), ([1.125, 2.375, 3], 3)],
)
def test_prices_have_the_decimals_of_the_catalogue(prices, decimals):
    assert decimals_of(prices) == decimals
