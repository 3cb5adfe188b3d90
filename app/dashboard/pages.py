"""Pages as HTML. They hold no script, and their one stylesheet is inline and pinned by its hash."""

import base64
import hashlib
from datetime import tzinfo
from functools import cache, partial
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from app.dashboard import wording
from app.dashboard.charts import uplift_chart


class Page(NamedTuple):
    template: str
    values: dict[str, Any]
    """Rendering runs on another thread, so no value may be one that the event loop changes."""


class Renderer:
    def __init__(self, zone: tzinfo) -> None:
        sheets = [files(__package__) / folder / "style.css" for folder in (".", "rules", "report")]
        style = "".join(sheet.read_text("utf-8") for sheet in sheets)
        style_hash = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        self.headers = {
            # Product pictures come from wherever the shop keeps them.
            "Content-Security-Policy": (
                f"default-src 'none'; style-src 'sha256-{style_hash}'; img-src http: https: data:; "
                "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
            ),
            "Cache-Control": "no-store",
            "Referrer-Policy": "no-referrer",
            "X-Content-Type-Options": "nosniff",
        }
        self._templates = Environment(
            loader=PackageLoader(__package__),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._templates.globals["style"] = Markup(style)
        self._templates.filters |= {
            "number": wording.number,
            "money": wording.money,
            "decimals": wording.decimals,
            "quantity": wording.quantity,
            "share": wording.share,
            "change": wording.change,
            "calendar_day": wording.calendar_day,
            "uplift_chart": uplift_chart,
            "roughly": wording.roughly,
            "duration": wording.duration,
            "counted": wording.counted,
            "percent": wording.percent,
            "ordinal": wording.ordinal,
            "ago": wording.ago,
            "day": partial(wording.day, zone=zone),
            "moment": partial(wording.moment, zone=zone),
        }

    def render(self, page: Page, frame: dict[str, Any]) -> str:
        return self._templates.get_template(f"{page.template}.html").render(page.values | frame)


renderer_for = cache(Renderer)
"""Shops in one time zone share their compiled templates."""
