# SPDX-License-Identifier: GPL-3.0-or-later
"""Self-contained HTML pages, in which users' text stays text."""

from pathlib import Path
from typing import Any

import jinja2

from .files import atomically
from .text import printable


def write_html(template: Path, path: Path, **content: Any) -> None:
    """The template may extend "base.html"."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([template.parent, Path(__file__).parent]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters.update(text=printable, percent=lambda share: f"{share:.1%}")
    page = environment.get_template(template.name).render(content)
    with atomically(path) as scratch:
        scratch.write_text(page, encoding="utf-8")
