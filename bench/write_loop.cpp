// The least that it costs to write OTF2: write-loop FOLDER STEPS puts the events of one rank of
// make-journals straight into the library, without their call sites.
#include <fmt/core.h>

#include <cstdlib>

#include "archive/archive.hpp"

int main(int argc, char** argv) {
    using trace_run::archive::check;
    if (argc != 3) {
        fmt::print(stderr, "usage: write-loop FOLDER STEPS\n");
        return 2;
    }
    const std::uint64_t steps = std::strtoull(argv[2], nullptr, 10);
    trace_run::archive::Archive archive(argv[1]);
    OTF2_EvtWriter* out = archive.open_events(0);
    OTF2_TimeStamp time = 0;
    for (std::uint64_t step = 0; step < steps; ++step) {
        check(OTF2_EvtWriter_Enter(out, nullptr, time += 100'000, 1));
        check(OTF2_EvtWriter_MpiSend(out, nullptr, time, 1, 1, 0, 4096));
        check(OTF2_EvtWriter_MpiRecv(out, nullptr, time += 20'000, 1, 1, 0, 4096));
        check(OTF2_EvtWriter_Leave(out, nullptr, time, 1));
        for (const OTF2_CommRef comm : {2, 1}) {
            check(OTF2_EvtWriter_Enter(out, nullptr, time += 100'000, 2));
            check(OTF2_EvtWriter_MpiCollectiveBegin(out, nullptr, time));
            check(OTF2_EvtWriter_MpiCollectiveEnd(out, nullptr, time += 20'000,
                                                  OTF2_COLLECTIVE_OP_ALLREDUCE, comm,
                                                  OTF2_COLLECTIVE_ROOT_NONE, 8, 8));
            check(OTF2_EvtWriter_Leave(out, nullptr, time, 2));
        }
    }
    std::uint64_t events = 0;
    check(OTF2_EvtWriter_GetNumberOfEvents(out, &events));
    archive.close_events(out);
    fmt::print("{} events\n", events);
}
