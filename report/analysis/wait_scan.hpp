// The part of the search for waits that needs one lane alone. It passes on the lane's MPI calls and
// their records, and sums up by call path what lies between two such calls. So nothing travels of a
// thread that never calls MPI.
#pragma once

#include "report/reading/scan.hpp"

namespace trace_run::report {

extern const Scan wait_scan;

namespace step {

enum class Sort : std::uint8_t { spent, told, returned, ended };

// Time in the lane's own code and in other calls, since the last step.
struct Spent {
    Sort sort = Sort::spent;
    Index location = none;
    Index path = none;
    Index function = none;  // if it is the time that samples stand for
    Time end = 0;
    Time amount = 0;
};

// A record of a message or a collective, with those fields of its Event that matching needs.
struct Told {
    Sort sort = Sort::told;
    Kind kind = Kind::other;
    std::uint8_t detail = 0;
    bool may_wait = false;  // the call that holds it
    Index location = none;
    Index path = none;
    std::uint32_t depth = 0;  // of that call
    Index ref = none;
    Index peer = none;
    std::uint32_t tag = 0;
    Time time = 0;
    Time enter = 0;
    std::uint64_t amount = 0;  // of a collective, the more of what is sent and received
    std::uint64_t id = 0;
};

// From an MPI call.
struct Returned {
    Sort sort = Sort::returned;
    bool is_probe = false;
    bool starts_mpi = false;
    bool ends_mpi = false;
    Index location = none;
    Index path = none;
    std::uint32_t depth = 0;
    Time enter = 0;
    Time leave = 0;
    Time amount = 0;  // in the call itself, since the last step
};

struct Ended {
    Sort sort = Sort::ended;
    Index location = none;
};

}  // namespace step
}  // namespace trace_run::report
