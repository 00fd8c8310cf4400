// A place in the program, as the reports on events name it. Call paths that differ only above their
// last caller are one place.
#pragma once

#include "report/analysis/blame.hpp"
#include "support/table.hpp"

namespace trace_run::report {

struct Place {
    std::string name;  // of the function
    std::string site;  // "halo (halo.c:12)"
    std::string caller;
    std::string source_file;
    std::uint32_t source_line = 0;

    auto operator<=>(const Place&) const = default;

    static Place of(const Trace& trace, Index path);
    static Place of_function(const Region& region);
    static Place of(const Trace& trace, const Cause& cause);

    // "MPI_Send (halo.c:12)", "MPI_Send (in halo)", "the code before MPI_Send (halo.c:12)".
    [[nodiscard]] std::string in_words() const;
    // "halo.c:12", or nothing.
    [[nodiscard]] std::string line() const { return short_source({source_file, source_line}); }

    static void add_columns(support::Table& table);
    void add_cells(std::vector<support::Cell>& cells) const;
};

}  // namespace trace_run::report
