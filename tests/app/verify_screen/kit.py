"""What the tests of the verifier's screen look for, and how."""

import league
from league.views.figures import show

CONSISTENT = "The log is consistent. Its prices are not checked"
MARKUP = "<img src=x onerror=alert(1)>"
LINK, ID = "The league\u2019s link", "The league\u2019s id"
LONG = "w" * 64
ACCENTS = "\u0301" * 200
ANY_ORIGIN = {"Access-Control-Allow-Origin": "*"}


def rows_on(tab):
    cells = "row => [...row.querySelectorAll('td, b, .verdict')].map(cell => cell.textContent)"
    return tab.page.locator("tbody tr").evaluate_all(f"rows => rows.map({cells})")


def rows_of(world):
    """As the Python scores them, and as the site shows them."""
    forms = {"total_return": "+.1%", "sharpe": ".2f", "dsr": ".2f"}
    return [
        [show(row.position, "d"), row.entry, row.verdict_words]
        + [show(row.figures[name] if row.position else None, form) for name, form in forms.items()]
        for row in league.board(world.folder)
    ]


def answer(tab, check):
    return tab.page.text_content(f".checks dt:text-is('{check}') + dd .tag")


def verify_at(tab, address):
    tab.fill(LINK, address)
    tab.page.keyboard.press("Enter")
