"""What each shop platform calls its columns, and what they mean.

To add a platform, add one module here that lists its layouts in `LAYOUTS`: a `Layout` for orders,
and a `CatalogueLayout` for products. Modules are tried in alphabetical order.
"""

import pkgutil
from functools import cache
from importlib import import_module

from app.files.layout import Layout


@cache
def platform_layouts() -> list[Layout]:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    return [layout for module in modules for layout in getattr(module, "LAYOUTS", ())]
