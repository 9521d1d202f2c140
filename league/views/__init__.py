"""A board as people and programs see it: as values, as charts and as a report in HTML."""
