import sqlite3
from contextlib import closing

from league.showcase.field import ecb_prices
from tests.docs.guides import Guide


def write_own_download(path):
    prices = ecb_prices()
    rows = [["date", *next(iter(prices.values()))], *([day, *row.values()] for day, row in prices.items())]
    path.write_text("".join(",".join(map(str, row)) + "\n" for row in rows))


def test_the_guide_works_as_written(tmp_path):
    guide = Guide("docs/auditing.md", tmp_path)
    write_own_download(tmp_path / "mine.csv")
    printed = "".join(map(guide.follow, dict.fromkeys(block.heading for block in guide.blocks)))
    assert not guide.unused
    for words in (
        "withholder committed its decision for round 1",
        "Where N comes from",
        "Not proved",
        "Exported",
    ):
        assert words in printed
    assert (tmp_path / "december.jsonl").read_text()
    with closing(sqlite3.connect(tmp_path / "demo.sqlite")) as database:
        answers = [
            database.execute(block.text).fetchall() for block in guide.blocks if block.language == "sql"
        ]
    assert len(answers) == 4
    assert all(answers)
    assert [entry for _, entry, _ in answers[1]] == ["withholder"]
