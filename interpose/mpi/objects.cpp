#include "interpose/mpi/objects.hpp"

#include "journal/job.hpp"
#include "preload/process.hpp"
#include "preload/store.hpp"
#include "preload/writer_process.hpp"

namespace trace_run::mpi {
namespace {

namespace definition = journal::definition;
using preload::store;

constinit std::uint64_t job_key = 0;

}  // namespace

void expect_mpi() {
    if (job_key != 0) return;
    job_key = journal::job_key(preload::environment());
    const std::optional<journal::Placement> placement = journal::placement(preload::environment());
    if (placement && placement->rank < placement->size) {
        define_rank(static_cast<int>(placement->rank), static_cast<int>(placement->size));
    }
    const preload::Exclusive section;
    preload::start_writer(section);
}

void define_rank(int rank, int size) {
    const definition::Rank record{job_key, static_cast<std::uint32_t>(rank),
                                  static_cast<std::uint32_t>(size), preload::now()};
    const preload::Exclusive section;
    store.define(record);
    // So that the rank is known even if its node's scratch space is lost.
    store.append(section, [](journal::Appender&) {});
    preload::recording_as_rank(record.rank, record.size);
}

}  // namespace trace_run::mpi
