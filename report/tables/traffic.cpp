// The reports on point-to-point messages.
#include "report/analysis/traffic.hpp"

#include <map>

#include "report/arithmetic.hpp"
#include "report/cells.hpp"
#include "report/report.hpp"
#include "report/tables/place.hpp"

namespace trace_run::report {
namespace {

Tables make_matrix(Input& input, const Request& /*request*/) {
    using support::Unit;
    const Definitions& defs = input.trace().definitions();
    const FlatMap<2, Volume>& counted = input.traffic().by_partners;
    std::vector<FlatMap<2, Volume>::Entry> pairs(counted.begin(), counted.end());
    std::sort(pairs.begin(), pairs.end(), [](const auto& one, const auto& other) {
        return std::tie(other.second.bytes, one.first) < std::tie(one.second.bytes, other.first);
    });
    support::Table table{{{"from", "From", Unit::number},
                          {"to", "To", Unit::number},
                          {"messages", "Messages", Unit::count},
                          {"bytes", "Bytes", Unit::bytes},
                          {"", "Average", Unit::bytes}}};
    for (const auto& [key, volume] : pairs) {
        table.add({defs.processes[key[0]].rank,
                   key[1] == none ? support::Cell() : defs.rank_of(key[1]), volume.messages,
                   volume.bytes, volume.bytes / volume.messages});
    }
    return {std::move(table)};
}

Tables make_messages(Input& input, const Request& /*request*/) {
    using support::Unit;
    struct SizeClass : Volume {
        std::map<Place, std::uint64_t> by_place;
    };
    std::map<Index, SizeClass> classes;
    Volume all;
    for (const auto& [key, volume] : input.traffic().by_size) {
        SizeClass& sizes = classes[key[0]];
        sizes.by_place[Place::of(input.trace(), key[1])] += volume.messages;
        sizes.add(volume);
        all.add(volume);
    }
    support::Table table{{{"min_bytes", "From", Unit::bytes},
                          {"max_bytes", ""},
                          {"", "Below", Unit::bytes},
                          {"messages", "Messages", Unit::count},
                          {"messages_percent", "Share", Unit::percent},
                          {"bytes", "Bytes", Unit::bytes},
                          {"bytes_percent", "Share", Unit::percent}}};
    Place::add_columns(table);
    for (const auto& [width, sizes] : classes) {
        const std::uint64_t least = width == 0 ? 0 : std::uint64_t{1} << (width - 1);
        const std::uint64_t most = width == 0 ? 0 : least - 1 + least;
        std::vector<support::Cell> cells{least,
                                         most,
                                         most + 1,
                                         sizes.messages,
                                         percent_cell(sizes.messages, all.messages),
                                         sizes.bytes,
                                         percent_cell(sizes.bytes, all.bytes)};
        largest_in(sizes.by_place)->first.add_cells(cells);
        table.add(std::move(cells));
        table.footer = "Name and site: where most messages of that size are sent.";
    }
    return {std::move(table)};
}

}  // namespace

const Report matrix_report{
    .name = "matrix",
    .summary = "Messages and bytes from each rank to each other",
    .make = make_matrix,
    .needs = journal::Api::mpi,
    .rows_for_people = 40,
};

const Report messages_report{
    .name = "messages",
    .summary = "The sizes of the messages",
    .make = make_messages,
    .needs = journal::Api::mpi,
};

}  // namespace trace_run::report
