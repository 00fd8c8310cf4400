#include "output/merge/location_files.hpp"

#include "crew/chore.hpp"

namespace trace_run::output {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t locations_in_a_batch = 32;
constexpr std::size_t most_references_held = std::size_t{16} << 20;

// Not moved, so that an interrupted merge leaves the parts whole.
void link_or_copy(const fs::path& from, const fs::path& to) {
    std::error_code error;
    fs::create_hard_link(from, to, error);
    if (!error) return;
    fs::remove(to, error);
    fs::copy_file(from, to);
}

// OTF2 writes only into an archive that it has created, so each batch has one of its own.
void write_definitions(const LocationFiles::Batch& batch) {
    const fs::path scratch =
        batch.folder / fmt::format("tables-{}", batch.definitions.front().location);
    fs::remove_all(scratch);
    // One level only: where the folder cannot be seen, none must appear.
    fs::create_directory(scratch);
    archive::Archive own(scratch);
    own.begin_definitions(batch.longest_list);
    for (const LocalDefinitions& definitions : batch.definitions) {
        write_local_definitions(own, definitions);
        fs::rename(archive::definition_file(scratch, definitions.location),
                   archive::definition_file(batch.folder, definitions.location));
    }
    own.close();
    fs::remove_all(scratch);
}

bool put_in_place(const LocationFiles::Batch& batch) {
    if (!batch.definitions.empty()) write_definitions(batch);
    for (const auto& [events, location] : batch.links)
        link_or_copy(events, archive::event_file(batch.folder, location));
    return true;
}

const crew::Chore placing("place", put_in_place, crew::file_threads);

}  // namespace

LocationFiles::LocationFiles(fs::path folder, std::uint64_t longest_list)
    : folder_(std::move(folder)), longest_list_(longest_list) {}

void LocationFiles::write(LocalDefinitions definitions) {
    if (references_held_ > most_references_held) finish();
    if (batches_.empty() || batches_.back().definitions.size() == locations_in_a_batch)
        batches_.push_back({folder_, longest_list_});
    for (const MappingTable& table : definitions.tables)
        references_held_ += table.references.size();
    batches_.back().definitions.push_back(std::move(definitions));
}

void LocationFiles::link(fs::path events, OTF2_LocationRef location) {
    if (batches_.empty()) batches_.push_back({folder_, longest_list_});
    batches_.back().links.push_back({std::move(events), location});
}

void LocationFiles::finish() {
    placing.share(std::exchange(batches_, {}));
    references_held_ = 0;
}

}  // namespace trace_run::output
