#include "report/score/sizes.hpp"

#include <array>

#include "cube/vocabulary.hpp"
#include "filter/pattern.hpp"
#include "journal/text.hpp"

namespace trace_run::report {
namespace {

// The bounds are those of otf2-estimator. A usual size follows from OTF2's encoding, in which a
// number is a byte for its length and then only the bytes that it needs.
struct RecordBytes {
    double bound = 0;
    double usual = 0;

    constexpr RecordBytes operator+(RecordBytes other) const {
        return {bound + other.bound, usual + other.usual};
    }
};

constexpr double timestamp_bytes = 9;

// trace-run gives such a record the time of its call's Enter or Leave, which OTF2 does not repeat.
constexpr RecordBytes stamped(double bound, double usual) {
    return {timestamp_bytes + bound, usual};
}

namespace record {
constexpr RecordBytes message = stamped(26, 9.5);
constexpr RecordBytes request = stamped(35, 13) + stamped(10, 4);  // begun and completed
constexpr RecordBytes collective = RecordBytes{2, 2} + stamped(31, 12);
constexpr RecordBytes collective_request = stamped(10, 5) + stamped(40, 16);
constexpr RecordBytes rma_transfer = stamped(30, 12) + stamped(16, 7) + RecordBytes{0, 7};
constexpr RecordBytes rma_atomic = rma_transfer + RecordBytes{10, 3};
constexpr RecordBytes rma_collective = stamped(2, 2) + stamped(36, 10);
constexpr RecordBytes rma_sync = stamped(22, 7);
constexpr RecordBytes io_transfer = stamped(31, 11) + stamped(25, 9);
constexpr RecordBytes io_handle = stamped(18, 9) + stamped(7, 4);  // opened and closed
constexpr RecordBytes io_seek = stamped(26, 10);
constexpr RecordBytes lock = stamped(13, 10);
constexpr RecordBytes thread = stamped(16, 6) + stamped(16, 6);
constexpr RecordBytes team = stamped(8, 4) + stamped(3, 3) + stamped(7, 4) + stamped(7, 4);
constexpr RecordBytes task = RecordBytes{34, 0} + stamped(17, 0);
constexpr RecordBytes block = {2 * 19, 24};  // the attributes of an allocation
// What trace-run says of the work of a GPU, beyond what it says of a call.
constexpr RecordBytes kernel = {0, 26};
constexpr RecordBytes gpu_copy = {0, 50};
constexpr RecordBytes program = stamped(12, 40) + stamped(11, 40);
}  // namespace record

struct RecordsOfCalls {
    std::string_view paradigm;
    std::string_view patterns;  // with | between them
    RecordBytes bytes;
};

// The first row that fits decides. A request's end counts for the call that began it.
constexpr std::array<RecordsOfCalls, 25> records_of_calls{{
    {"mpi", "MPI_*_init|MPI_Info*|MPI_Init*|MPI_Is_*|MPI_Iprobe|MPI_Improbe|MPI_Reduce_local", {}},
    {"mpi", "MPI_Sendrecv*", record::message + record::message},
    {"mpi", "MPI_Send|MPI_[BRS]send|MPI_Recv|MPI_Mrecv", record::message},
    {"mpi", "MPI_Isendrecv*|MPI_Startall", record::request + record::request},
    {"mpi", "MPI_Isend|MPI_I[brs]send|MPI_Irecv|MPI_Imrecv|MPI_Start", record::request},
    {"mpi", "MPI_Intercomm_*", record::collective},
    {"mpi", "MPI_I*", record::collective_request},
    {"mpi",
     "MPI_Barrier|MPI_Bcast|MPI_Gather*|MPI_Scatter*|MPI_Reduce*|MPI_All[grt]*|MPI_Scan|MPI_Exscan|"
     "MPI_Neighbor_*|MPI_Comm_dup*|MPI_Comm_split*|MPI_Comm_create|MPI_Comm_free|MPI_Cart_create",
     record::collective},
    {"mpi", "MPI_Put|MPI_Get|MPI_Rput|MPI_Rget", record::rma_transfer},
    {"mpi", "MPI_*[Aa]ccumulate|MPI_Fetch_and_op|MPI_Compare_and_swap", record::rma_atomic},
    {"mpi", "MPI_Win_fence|MPI_Win_create*|MPI_Win_allocate*|MPI_Win_free", record::rma_collective},
    {"mpi", "MPI_Win_*lock*|MPI_Win_post|MPI_Win_start|MPI_Win_complete|MPI_Win_wait|MPI_Win_sync",
     record::rma_sync},
    {"mpi", "MPI_File_*_end", {}},
    {"mpi", "MPI_File_*read*|MPI_File_*write*|MPI_File_sync", record::io_transfer},
    {"mpi", "MPI_File_open", record::io_handle},
    {"io", "*open*|creat*|dup*|mkstemp*|tmpfile*", record::io_handle},
    {"io", "*seek*|fsetpos*|rewind", record::io_seek},
    {"io", "*read*|*write*|*print*|*scan*|*put[cs]*|*get[csld]*|*sync*|fflush*|sendfile*|copy_*",
     record::io_transfer},
    {"pthread", "*_cond_*wait|cnd_*wait", record::lock + record::lock},
    {"pthread", "*lock", record::lock},
    {"pthread", "*_create|*_join", record::thread},
    {"openmp", "!$omp parallel*", record::team},
    {"openmp", "!$omp task *", record::task},
    {"openmp", "omp_*set_*lock|!$omp critical*", record::lock},
    {"memory", "*", record::block},
}};

RecordBytes records_inside(const cube::Region& region) {
    if (region.paradigm == "cuda" && region.role == "kernel") return record::kernel;
    if (region.paradigm == "cuda" && region.role == "data transfer") return record::gpu_copy;
    std::string_view name = region.name;
    if (region.paradigm == "mpi" && name.ends_with("_c")) name.remove_suffix(2);
    for (auto [paradigm, patterns, bytes] : records_of_calls) {
        while (paradigm == region.paradigm && !patterns.empty()) {
            if (filter::matches(journal::take_until(patterns, '|'), name)) return bytes;
        }
    }
    return {};
}

double count_in(const cube::Anchor& anchor, std::string_view key) {
    std::uint64_t count = 0;
    journal::parse_number(anchor.attribute(key), count);
    return static_cast<double>(count);
}

double reference_bytes(double count) { return count < 256 ? 2 : count < 65536 ? 3 : 4; }

// Beside the global ones, each process has tables that map its own numbers to them.
double own_definition_bytes(const cube::Anchor& anchor) {
    constexpr double fixed = 2000;
    constexpr double per_place = 18;
    constexpr double per_use = 2.5;
    constexpr double per_location = 200;
    return fixed + count_in(anchor, cube::name_bytes_key) +
           per_place * count_in(anchor, cube::places_key) +
           per_use * count_in(anchor, cube::uses_key) +
           per_location * static_cast<double>(anchor.locations.size());
}

}  // namespace

TraceSizes::TraceSizes(const cube::Anchor& anchor, bool is_ours, bool has_samples)
    : is_ours_(is_ours) {
    if (!is_ours) {
        const double plain = 2 * (1 + reference_bytes(static_cast<double>(anchor.regions.size())));
        enter_and_leave_ = 2 * timestamp_bytes + (has_samples ? 12 + 7 : plain);
        sample_ = timestamp_bytes + 17;
        return;
    }
    constexpr double call_site_attribute = 8.5;
    // A calling context's records also have a length, and its Enter the distance to the last one.
    const double records = has_samples ? (2 + 3 + 2) + (2 + 3) : 2 * (1 + 2);
    enter_and_leave_ = 2 * timestamp_bytes + call_site_attribute + records;
    sample_ = timestamp_bytes + 8;
    definitions_ = own_definition_bytes(anchor);
}

double TraceSizes::of_visit(const cube::Region& region) const {
    if (region.paradigm == "sampling") return 0;
    const bool is_program = region.paradigm == "measurement";
    const RecordBytes inside = is_program ? record::program : records_inside(region);
    return (is_program ? 0 : enter_and_leave_) + (is_ours_ ? inside.usual : inside.bound);
}

}  // namespace trace_run::report
