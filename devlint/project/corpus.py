"""The text of many files as one, so that a search of them all is one call."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path


class Corpus:
    def __init__(self, paths: Iterable[Path], read: Callable[[Path], bytes]) -> None:
        self.paths = list(paths)
        self._numbers = {path: number for number, path in enumerate(self.paths)}
        self._data = bytearray()
        self._starts = [0]
        for path in self.paths:
            self._data += read(path)
            self._data += b"\0"
            self._starts.append(len(self._data))

    def __contains__(self, path: Path) -> bool:
        return path in self._numbers

    def text(self, path: Path) -> bytes:
        number = self._numbers[path]
        return bytes(self._data[self._starts[number] : self._starts[number + 1] - 1])

    def has(self, path: Path, words: Iterable[bytes]) -> bool:
        number = self._numbers[path]
        start, end = self._starts[number : number + 2]
        return any(self._data.find(word, start, end) >= 0 for word in words)

    def containing(self, word: bytes) -> Iterator[Path]:
        position = 0
        while 0 <= (position := self._data.find(word, position)) < len(self._data):
            number = bisect_right(self._starts, position)
            yield self.paths[number - 1]
            position = self._starts[number]
