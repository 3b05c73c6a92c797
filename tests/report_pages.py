"""Reads a class report as a person would."""

import html
import re


def section(page, name):
    """The text of one section, on one line."""
    markup = page.partition(f'<section id="{name}">')[2].partition('<section id="')[0]
    markup = re.sub(r"(?s)<svg.*?</svg>|<wbr>", "", markup)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", markup)).split())


def commands(page):
    return [html.unescape(each) for each in re.findall(r'<pre class="command">(.*?)</pre>', page)]
