#include "report/profile/profile.hpp"

#include "journal/text.hpp"
#include "support/error.hpp"

namespace trace_run::report {

using support::Error;

Profile::Profile(support::Database database, std::string_view ranks)
    : database_(std::move(database)) {
    database_.execute("PRAGMA temp_store = MEMORY");
    choose_ranks(ranks);
    database_.execute(R"(
        CREATE TEMP VIEW chosen_totals AS
            SELECT totals.*, threads.process, sites.function FROM totals
            JOIN threads ON threads.id = totals.thread
            JOIN chosen_processes ON chosen_processes.id = threads.process
            JOIN sites ON sites.id = totals.site;
        CREATE TEMP VIEW own_totals AS SELECT * FROM chosen_totals WHERE NOT nested;
        CREATE TEMP VIEW pauses AS
            SELECT process, total_ns AS paused_ns FROM chosen_totals
            WHERE function IN (SELECT id FROM functions WHERE role = 'pause');
    )");
}

void Profile::choose_ranks(std::string_view ranks) {
    if (ranks.empty()) {
        return database_.execute("CREATE TEMP VIEW chosen_processes AS SELECT * FROM processes");
    }
    database_.execute(R"(
        CREATE TEMP TABLE chosen_ranks (rank INTEGER PRIMARY KEY);
        CREATE TEMP VIEW chosen_processes AS SELECT * FROM processes WHERE rank IN chosen_ranks;
    )");
    support::Statement choose = database_.prepare("INSERT INTO chosen_ranks VALUES (?)");
    std::vector<std::uint32_t> known;
    for (auto row = query("SELECT DISTINCT rank FROM processes WHERE rank >= 0 ORDER BY rank");
         row.step();) {
        known.push_back(static_cast<std::uint32_t>(row.integer(0)));
    }
    for (const std::uint32_t rank : known) {
        if (journal::rank_listed(ranks, rank)) choose.run(rank);
    }
    if (known.empty()) throw Error("this result has no MPI ranks; leave out --ranks");
    if (database_.integer("SELECT count(*) FROM chosen_ranks") == 0) {
        throw Error("--ranks {} names no rank of this result, which has {} to {}", ranks,
                    known.front(), known.back());
    }
}

journal::ApiSet Profile::recorded_apis() {
    support::Statement run = query("SELECT apis FROM run");
    const std::string list = run.step() ? run.text(0) : "";
    journal::ApiSet recorded = 0;
    // Word by word, so that a name from a later version does no harm.
    for (std::string_view rest = list; !rest.empty();) {
        const std::string_view word = journal::trimmed(journal::take_until(rest, ','));
        for (unsigned index = 0; journal::known_apis >> index != 0; ++index) {
            const auto api = static_cast<journal::Api>(index);
            if (word == "all" || word == journal::name_of(api)) recorded |= journal::bit(api);
        }
    }
    return recorded;
}

bool Profile::has_counted_calls() {
    return query("SELECT 1 FROM own_totals WHERE coalesce(events, 0) < calls LIMIT 1").step();
}

std::vector<std::string> Profile::notes() {
    std::vector<std::string> texts;
    for (auto row = query("SELECT text FROM notes ORDER BY rowid"); row.step();) {
        texts.push_back(row.text(0));
    }
    return texts;
}

}  // namespace trace_run::report
