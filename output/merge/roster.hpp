// Sorts the parts into MPI jobs, and numbers their ranks job after job.
#pragma once

#include <span>

#include "output/communicators.hpp"
#include "output/merge/source.hpp"

namespace trace_run::output {

struct Roster {
    struct Seat {
        std::uint32_t source = none;  // none for a rank that left nothing
        std::uint32_t job = none;     // none without MPI
    };

    explicit Roster(std::span<const Source> sources);

    [[nodiscard]] Job job_at(std::uint32_t seat) const {
        return seat < ranks ? jobs[seats[seat].job] : Job{};
    }

    std::vector<Job> jobs;
    std::vector<Seat> seats;  // the ranks in order, then the other parts by their start
    std::uint32_t ranks = 0;
};

}  // namespace trace_run::output
