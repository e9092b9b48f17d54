"""Streams and events. Work is synchronous, so all that matters is which GPU each belongs to."""

from __future__ import annotations

import itertools
import threading
import time
from typing import Any

import torch
from torch.nn.parallel import _functions

from ..patching import replace
from . import driver, placement

_Stream: Any = torch.Stream
_Event: Any = torch.Event
_ids = itertools.count(1)


class _Thread(threading.local):
    def __init__(self) -> None:
        self.streams: dict[int, int] = {}
        self.entered: list[Any] = []


_thread = _Thread()


def _ordinal(device: Any) -> int:
    return driver.resolve(None if device is None else placement.as_device(device).index)


class Stream(_Stream):  # type: ignore[misc]
    def __new__(cls, device: Any = None, priority: int = 0, *, stream_id: int | None = None) -> Any:
        stream = _Stream.__new__(cls, "cpu")
        stream.identity = (_ordinal(device), next(_ids) if stream_id is None else stream_id)
        stream.priority = priority
        if stream_id is None:
            driver.touch(stream.device_index)
        return stream

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        pass

    device_index = property(lambda self: self.identity[0])
    stream_id = cuda_stream = property(lambda self: self.identity[1])
    device = property(lambda self: torch.device("cuda", self.device_index))

    def synchronize(self) -> None:
        driver.touch(self.device_index)

    def query(self) -> bool:
        return True

    def is_capturing(self) -> bool:
        return False

    def wait_event(self, event: Event) -> None:
        driver.touch(self.device_index)

    def wait_stream(self, stream: Stream) -> None:
        self.wait_event(stream.record_event())

    def record_event(self, event: Event | None = None) -> Event:
        event = event or Event()
        event.record(self)
        return event

    def __enter__(self) -> Stream:
        _thread.entered.append(torch.cuda.stream(self))
        _thread.entered[-1].__enter__()
        return self

    def __exit__(self, *details: object) -> None:
        _thread.entered.pop().__exit__(*details)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stream) and self.identity == other.identity

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash(self.identity)

    def __repr__(self) -> str:
        return f"<torch.cuda.Stream device={self.device} cuda_stream={self.stream_id:#x}>"


class Event(_Event):  # type: ignore[misc]
    device: torch.device | None = None
    recorded_at = 0.0

    def __new__(cls, *_args: object, **_kwargs: object) -> Any:
        return _Event.__new__(cls, "cpu")

    def __init__(self, *_args: object, **_kwargs: object) -> None:
        pass

    def record(self, stream: Stream | None = None) -> None:
        self.device = (stream or _current_stream()).device
        driver.touch(self.device.index)
        self.recorded_at = time.perf_counter()

    def wait(self, stream: Stream | None = None) -> None:
        (stream or _current_stream()).wait_event(self)

    def query(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def elapsed_time(self, end_event: Event) -> float:
        return (end_event.recorded_at - self.recorded_at) * 1000


def _current_stream(device: Any = None) -> Stream:
    ordinal = _ordinal(device)
    return Stream(ordinal, stream_id=_thread.streams.get(ordinal, 0))


def _set_stream(stream: Stream | None) -> None:
    if stream is not None:
        if stream.device_index != driver.current():
            driver.set_device(stream.device_index)
        _thread.streams[stream.device_index] = stream.stream_id


def install() -> None:
    for module in (torch.cuda, torch.cuda.streams):
        replace(module, "Stream", Stream)
        replace(module, "Event", Event)
    replace(torch.cuda, "current_stream", _current_stream)
    replace(torch.cuda, "default_stream", lambda device=None: Stream(device, stream_id=0))
    replace(torch.cuda, "set_stream", _set_stream)
    replace(torch._C, "_accelerator_getStream", _current_stream)
    replace(torch._C, "_accelerator_setStream", _set_stream)
    replace(_functions, "_get_stream", lambda d: None if d.type == "cpu" else Stream(d))
