"""The static pages in a published folder."""
