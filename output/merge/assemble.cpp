#include "output/merge/assemble.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "output/merge/call_sites.hpp"
#include "output/merge/construct_names.hpp"
#include "output/merge/location_files.hpp"
#include "output/merge/losses.hpp"
#include "output/merge/profile_writer.hpp"
#include "output/merge/read_ahead.hpp"
#include "output/otf2/vocabulary.hpp"
#include "support/progress.hpp"

namespace trace_run::output {
namespace {

class TraceWriter {
public:
    TraceWriter(const fs::path& folder, const Run& run, const Communicators& communicators,
                const NamedPaths& paths, GpuDevices& gpus, unwind::Symbolizer& symbolizer)
        : run_(run),
          archive_(open_archive(folder, longest_list(run))),
          files_(folder, longest_list(run)),
          catalog_(
              archive_, run.timeline.properties(), communicators, paths, gpus,
              [&](const Module& module, std::uint64_t address) {
                  const unwind::Frame& caller = caller_at(symbolizer, module, address);
                  return SourcePlace{caller.file.empty() ? caller.function : caller.file,
                                     caller.line};
              },
              [this](LocalDefinitions own) { files_.write(std::move(own)); }) {}

    void add_missing_rank(std::uint32_t rank) {
        const Outline outline{.domain = {.host = "unknown node"}};
        catalog_.add({fmt::format("MPI Rank {}", rank), true, outline, {}, {}, {}});
    }

    // Returns the location group, or `none` for a part that has no place in the trace.
    std::uint32_t add(std::uint32_t seat, const Contents& contents, const Communicators::View& view,
                      std::span<const std::uint32_t> paths) {
        const Source& source = run_.sources[run_.roster.seats[seat].source];
        const Outline& outline = source.outline;
        const bool is_rank = seat < run_.roster.ranks;
        if (!is_rank && outline.lanes.empty()) return none;
        const Timeline::Node& node = run_.timeline.nodes()[run_.timeline.node_of(outline)];
        const std::uint32_t group =
            catalog_.add({is_rank ? fmt::format("MPI Rank {}", seat) : name_of(source), is_rank,
                          outline, contents, view, node.offsets, paths});
        for (std::uint32_t lane = 0; lane < outline.lanes.size(); ++lane) {
            files_.link(archive::event_file(source.part, lane_location(lane)),
                        lane_location(lane, group));
        }
        return group;
    }

    void finish() {
        files_.finish();
        const auto lacks_links = [](const Source& source) {
            return source.outline.lacks_thread_links;
        };
        catalog_.finish(has_all_communication(run_),
                        std::none_of(run_.sources.begin(), run_.sources.end(), lacks_links));
    }

private:
    static std::uint64_t longest_list(const Run& run) {
        std::uint64_t locations = run.roster.ranks;
        std::uint64_t longest_table = 0;
        for (const Source& source : run.sources) {
            locations += source.outline.lanes.size();
            longest_table = std::max(longest_table, source.outline.longest_table);
        }
        return std::max(locations, longest_table);
    }

    static Archive open_archive(const fs::path& folder, std::uint64_t longest_list) {
        Archive archive(folder);
        archive.begin_definitions(longest_list);
        return archive;
    }

    [[nodiscard]] std::string name_of(const Source& source) const {
        if (source.outline.processes.size() > 1) {
            return fmt::format("{} short processes", source.outline.processes.size());
        }
        if (run_.sources.size() == 1) return "Process";
        return fmt::format("Process {} ({})", source.process().pid,
                           fs::path(source.process().path).filename().native());
    }

    const Run& run_;
    Archive archive_;
    LocationFiles files_;
    Catalog catalog_;
};

}  // namespace

void assemble(const Run& run, support::Database& profile, const fs::path& trace_folder) {
    Communicators communicators;
    // Only this variable of ours allows it: distributions set DEBUGINFOD_URLS for everyone.
    const char* debuginfod = std::getenv("TRACE_RUN_DEBUGINFOD");
    unwind::Symbolizer symbolizer(debuginfod != nullptr && debuginfod == std::string_view("1"));
    NamedPaths paths([&](const Module& module, const PathNode& frame) {
        return frames_at(symbolizer, module, frame.address, frame.function_offset);
    });
    std::vector<const Outline*> outlines;
    for (const Source& source : run.sources) outlines.push_back(&source.outline);
    GpuDevices gpus(outlines);
    ProfileWriter totals(profile, run, communicators, paths, gpus, symbolizer);
    std::optional<TraceWriter> trace;
    if (!trace_folder.empty())
        trace.emplace(trace_folder, run, communicators, paths, gpus, symbolizer);
    support::Progress progress("merging", run.roster.seats.size(), "processes");
    const auto load = [&](std::size_t seat) {
        const std::uint32_t source = run.roster.seats[seat].source;
        return source == none ? Contents{} : run.sources[source].contents();
    };
    read_ahead(run.roster.seats.size(), load, [&](std::uint32_t seat, Contents contents) {
        progress.advance();
        const std::uint32_t source = run.roster.seats[seat].source;
        if (source == none) {
            if (trace) trace->add_missing_rank(seat);
            return;
        }
        name_constructs(symbolizer, contents);
        gpus.name_copies(run.sources[source].outline, contents);
        name_compiled_functions(symbolizer, contents);
        const Communicators::View view =
            communicators.add(contents.mpi, run.roster.job_at(seat), seat);
        const std::vector<std::uint32_t> named = paths.add(contents);
        totals.add(seat, contents, view, named,
                   trace ? trace->add(seat, contents, view, named) : none);
    });
    if (trace) trace->finish();
    std::vector<std::string> notes = describe_losses(run);
    for (std::string& warning : symbolizer.warnings()) notes.push_back(std::move(warning));
    totals.finish(notes);
}

}  // namespace trace_run::output
