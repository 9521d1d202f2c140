"""A strategy as the log holds it: files by relative path, with nothing of the machine that they came from."""

import re
from itertools import pairwise
from typing import Annotated, Self

from pydantic import Field, model_validator

from league.protocol.limits import MAX_BUNDLE_FILES, MAX_PATH_BYTES
from league.protocol.values import Text
from ledger.codec import Wire

_PART = re.compile(r'[^/\\:*?"<>|]*[^/\\:*?"<>|. ]')


class Bundle(Wire):
    files: Annotated[dict[Text, bytes], Field(min_length=1, max_length=MAX_BUNDLE_FILES)]

    @model_validator(mode="after")
    def _paths_stay_inside(self) -> Self:
        for path in self.files:
            plain = len(path.encode()) <= MAX_PATH_BYTES and all(map(_PART.fullmatch, path.split("/")))
            if not plain:
                raise ValueError(f'"{path[:MAX_PATH_BYTES]}" is not a short, plain, relative path')
        # Some disks ignore case. Only ASCII is folded, since Unicode's own folding differs between versions.
        paths = sorted(path.encode().lower() + b"/" for path in self.files)
        for folded, following in pairwise(paths):
            if following.startswith(folded):
                raise ValueError(f'"{folded[:-1].decode()}" is the name of two things, whatever its case')
        return self
