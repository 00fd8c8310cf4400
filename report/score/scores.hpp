// What each region and each kind of region takes of a run's time and of its trace.
#pragma once

#include "filter/rules.hpp"
#include "report/score/source.hpp"

namespace trace_run::report {

struct Score {
    // What a filter does, as scorep-score marks it.
    enum class Mark : char { unknown = ' ', stays = '-', goes = '+', goes_in_part = '*' };

    std::string_view type;  // as ALL, MPI or USR
    std::string name;
    const cube::Region* region = nullptr;  // null for a group
    Mark mark = Mark::unknown;
    double visits = 0;
    double hits = 0;
    double seconds = 0;         // without those of the regions that it calls
    double region_seconds = 0;  // with them; only for trace-run's regions, which may lack the other
    std::vector<double> bytes;  // of trace, for each process

    void add(const Score& other);
    [[nodiscard]] double total_bytes() const;
    [[nodiscard]] double max_bytes() const;
};

class Scores {
public:
    // The source must outlive this.
    explicit Scores(const CubeSource& source);

    [[nodiscard]] bool has_hits() const { return has_hits_; }
    // All lists have the largest max_bytes first, and ALL before the rest.
    [[nodiscard]] const std::vector<Score>& regions() const { return regions_; }
    [[nodiscard]] std::vector<Score> groups() const;

    // Marks the regions, and gives the groups as they are then, with FLT for what goes.
    std::vector<Score> apply(filter::Rules rules);
    // Whether a filter can take it away, and no communication with it.
    [[nodiscard]] bool is_expendable(const Score& score) const;

private:
    void read_values();
    void classify();

    const CubeSource& source_;
    std::vector<Score> regions_;
    bool has_hits_ = false;
};

}  // namespace trace_run::report
