"""Filling in a page's template. Whatever is put into one is escaped."""

import jinja2

from accessd.core.rates import rate_in_words
from accessd.evaluation.rates import percent


def render(package: str, name: str, /, **values: object) -> str:
    """From that package's pages, which may build on ours."""
    loaders = [jinja2.PackageLoader(each, "pages") for each in (package, __package__)]
    pages = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    pages.filters |= {"percent": percent, "one_in": rate_in_words, "count": "{:,}".format}
    return pages.get_template(name).render(values)
