"""A shop's answers, without what differs by design between two runs or two addresses."""

import re

_LIST_ID = re.compile(r"\b[0-9a-f]{16}(?=\.[\w-]{2})")
_BY_CHANCE = [
    r"(?<=\.bWl4ZWQ\.)[\w-]+",  # A mixed list's id hides its sides behind its serial number.
    r"(?<= in )[\d.]+(?= s, on )|(?<=>)[\d.]+(?= s</td>)",  # how long a training took
    r'(?<=name="csrf_token" value=")[^"]+',
    r"\bab_[0-9a-f]+",  # a key, or its id
    r'(?<="store_id":")\w+',
    r'(?<="last_heartbeat":")[^"]+',
    r'(?<="training_seconds":)[\d.]+',
]
_COUNTS = re.compile(r"^alsobought_(?:\w+_total|\w+_count|events|model_version)\b.*", re.MULTILINE)


def transcript(shop):
    """List ids are numbered in the order of their first appearance."""
    lines, list_ids = [], {}
    for answer in shop.answers:
        request, text = answer.request, answer.text
        if request.url.path.endswith("/metrics") and answer.is_success:
            # The harness asks the main shop for /readyz until it is.
            text = "\n".join(sorted(n for n in _COUNTS.findall(text) if "/readyz" not in n))
        place = answer.headers.get("location", "")
        text = f"{request.method} {request.url} {answer.status_code} {place}\n{text}"
        text = _LIST_ID.sub(lambda found: str(list_ids.setdefault(found[0], len(list_ids))), text)
        lines.append(_as_main_shop(re.sub("|".join(_BY_CHANCE), "…", text), shop))
    return lines


def _as_main_shop(text, shop):
    if not shop.name:
        return text
    for own in shop.root, f" --shop {shop.name}", f" · {shop.name}":
        text = text.replace(own, "")
    return text.replace(f"</svg>{shop.name}</a>", "</svg>alsobought</a>")
