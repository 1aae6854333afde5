"""A document as one web page that needs no other file, no script and no network."""

import jinja2

from tare import resources
from tare.core.report import drawing
from tare.core.report.document import Document, joints


def as_html(document: Document) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(resources.FOLDER / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["joints"] = joints
    return environment.get_template("page.html").render(document=document, drawing=drawing).encode()
