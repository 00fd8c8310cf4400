import asyncio

import trace_run


@trace_run.region("generator")
def generator():
    with trace_run.region("body"):
        return (yield)


@trace_run.region("coroutine")
async def coroutine():
    with trace_run.region("body"):
        await asyncio.sleep(0)
    return "awaited"


running = generator()
next(running)
try:
    running.send("sent")
except StopIteration as stop:
    print(stop.value, asyncio.run(coroutine()), coroutine.__name__)
