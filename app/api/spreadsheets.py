"""Tables as CSV files to download."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence

from fastapi import Response

from app.files.export import cell


def csv_response(
    name: str,
    header: Sequence[str],
    rows: Iterable[Mapping[str, object]],
    *,
    for_excel: bool = False,
) -> Response:
    """Text is guarded as in an export. Excel reads a file as UTF-8 only after a byte order mark,
    which a program would take for a part of the first column's name."""
    text = io.StringIO()
    writer = csv.DictWriter(text, header)
    writer.writeheader()
    writer.writerows({column: cell(value) for column, value in row.items()} for row in rows)
    headers = {
        "Content-Disposition": f'attachment; filename="{name}.csv"',
        "Cache-Control": "no-store",
        "X-Content-Type-Options": "nosniff",
    }
    content = text.getvalue().encode("utf-8-sig" if for_excel else "utf-8")
    return Response(content, headers=headers, media_type="text/csv")
