// The totals of a result, open for queries.
#pragma once

#include <string>
#include <vector>

#include "journal/settings.hpp"
#include "support/sqlite.hpp"

namespace trace_run::report {

// Beside the tables of support/profile_schema.sql, queries see these views of the chosen ranks:
//   chosen_processes  the columns of processes
//   chosen_totals     the columns of totals, and process and function
//   own_totals        the same, without the nested rows
//   pauses            process, paused_ns
class Profile {
public:
    // `ranks` is a valid rank list, or empty for all processes. Throws Error if it names no rank of
    // the profile.
    Profile(support::Database database, std::string_view ranks);

    template <class... Values>
    support::Statement query(std::string_view sql, const Values&... values) {
        return database_.query(sql, values...);
    }

    [[nodiscard]] journal::ApiSet recorded_apis();
    // Whether some calls of the chosen ranks were only counted, as none is with --every-call.
    [[nodiscard]] bool has_counted_calls();
    [[nodiscard]] std::vector<std::string> notes();

private:
    void choose_ranks(std::string_view ranks);

    support::Database database_;
};

}  // namespace trace_run::report
