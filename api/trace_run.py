"""Regions, counters and pauses for trace-run, in Python.

    with trace_run.region("assembly"):
        ...

This file needs nothing else, and may be copied beside a script. In a script that is not being
traced, its functions do nothing.
"""

import ctypes
import functools
import sys
from typing import Any, Callable, TypeVar, cast

__all__ = ["begin", "counter", "end", "pause", "region", "resume"]

_QUESTION = 0x74726331  # as in trace_run.h

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _find_tracer() -> list[Any]:
    text = (ctypes.c_char_p, ctypes.c_size_t)
    signatures: list[tuple[Any, ...]] = [text, text, (*text, ctypes.c_double), (), (), (), text]
    table = (ctypes.c_void_p * len(signatures))()
    if sys.platform == "linux":
        ctypes.CDLL(None).confstr(_QUESTION, table, ctypes.c_size_t(ctypes.sizeof(table)))
    # PYFUNCTYPE keeps the GIL, so no other thread gets a turn that it would not have had.
    return [ctypes.PYFUNCTYPE(None, *signature)(address) if address else lambda *_: None
            for signature, address in zip(signatures, table)]


_, _end, _counter, _pause, _resume, _, _begin = _find_tracer()


def _encoded(name: str) -> tuple[bytes, int]:
    text = name.encode(errors="backslashreplace")
    return text, len(text)


def begin(name: str) -> None:
    """Begins a region on this thread."""
    _begin(*_encoded(name))


def end(name: str) -> None:
    """Ends this thread's innermost region of that name."""
    _end(*_encoded(name))


def counter(name: str, value: float) -> None:
    """Gives this thread's counter a value, which it keeps until the next."""
    _counter(*_encoded(name), float(value))


def pause() -> None:
    """Pauses the tracing of all threads of the process."""
    _pause()


def resume() -> None:
    _resume()


class region:
    """A region around a block, or as a decorator around the body of a function."""

    def __init__(self, name: str) -> None:
        self._name = _encoded(name)

    def __enter__(self) -> "region":
        _begin(*self._name)
        return self

    def __exit__(self, *exception: object) -> None:
        _end(*self._name)

    def __call__(self, function: _Function) -> _Function:
        import inspect  # slow, and only needed here

        def plain(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        # The bodies of these two run only after the call has returned.
        def generator(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return (yield from function(*arguments, **keywords))

        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return await function(*arguments, **keywords)

        wrapper = (coroutine if inspect.iscoroutinefunction(function)
                   else generator if inspect.isgeneratorfunction(function) else plain)
        return cast(_Function, functools.wraps(function)(wrapper))
