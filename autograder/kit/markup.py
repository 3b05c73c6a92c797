"""Turns Markdown with LaTeX into HTML with MathML, which browsers typeset offline."""

import re
from functools import cache
from html import escape
from typing import Any

from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

# The converter knows neither the star nor a space in a name.
_OPERATOR = re.compile(r"\\operatorname\*?\{([^{}]*)\}")


@cache
def to_html(markdown: str) -> str:
    return str(_parser().render(markdown))


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    # Prices such as $5 and $10 stay text.
    return parser.use(
        dollarmath_plugin,
        allow_space=False,
        allow_digits=False,
        double_inline=True,
        renderer=_mathml,
    )


def _mathml(latex: str, options: dict[str, Any]) -> str:
    plain = _OPERATOR.sub(lambda name: r"\operatorname{" + name[1].replace("\\,", "") + "}", latex)
    try:
        mathml = convert(plain, display="block" if options["display_mode"] else "inline")
    except Exception:  # the converter's errors share no base class
        return f"<code>{escape(latex)}</code>"
    # The handout's style draws an \overline, and \lVert must not grow to the formula's height.
    mathml = mathml.replace('<mo accent="true">&#x02015;', '<mo class="overline">&#x02015;')
    return mathml.replace("<mo>&#x02016;", '<mo stretchy="false" lspace="0" rspace="0">&#x02016;')
