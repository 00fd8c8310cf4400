// nsys's list of every kernel, copy and memset.
#include "report/gpu/operations.hpp"
#include "report/gpu/reports.hpp"
#include "report/gpu/statistics.hpp"

namespace trace_run::report {
namespace {

std::vector<support::Column> listing_columns(bool has_ranks) {
    using support::Unit;
    support::Table table{{{"start_ns", "Start (ns)", Unit::count},
                          {"duration_ns", "Duration (ns)", Unit::count},
                          {"correlation_id", "CorrId", Unit::number},
                          {"grid_x", "GrdX", Unit::number},
                          {"grid_y", "GrdY", Unit::number},
                          {"grid_z", "GrdZ", Unit::number},
                          {"block_x", "BlkX", Unit::number},
                          {"block_y", "BlkY", Unit::number},
                          {"block_z", "BlkZ", Unit::number},
                          {"registers_per_thread", "Reg/Trd", Unit::number},
                          {"static_shared_bytes", ""},
                          {"", "StcSMem (MB)", Unit::number},
                          {"dynamic_shared_bytes", ""},
                          {"", "DymSMem (MB)", Unit::number},
                          {"bytes", ""},
                          {"", "Bytes (MB)", Unit::number},
                          {"bytes_per_second", ""},
                          {"", "Throughput (MB/s)", Unit::number},
                          {"source_memory", "SrcMemKd"},
                          {"target_memory", "DstMemKd"},
                          {"source", ""},
                          {"target", ""},
                          {"rank", has_ranks ? "Rank" : "", Unit::number}}};
    Gpus::add_columns(table, "device", "Device");
    table.columns.insert(table.columns.end(), {{"context", "Ctx", Unit::number},
                                               {"", "GreenCtx", Unit::number},
                                               {"stream", "Strm", Unit::number},
                                               {"name", "Name"}});
    return std::move(table.columns);
}

std::vector<support::Cell> listing_cells(const GpuOperation& work, const Definitions& defs,
                                         const Gpus& gpus) {
    using support::Cell;
    std::vector<Cell> cells{work.start, work.duration,
                            work.correlation != 0 ? work.correlation : Cell()};
    const auto add_size = [&](bool is_known, auto bytes) {
        cells.push_back(is_known ? bytes : Cell());
        cells.push_back(is_known ? megabytes(static_cast<double>(bytes)) : Cell());
    };
    const bool has_shape = work.shape[0] != 0;
    const std::span shape(work.shape);
    for (const std::uint32_t size : shape.first(shape.size() - 2))
        cells.push_back(has_shape ? size : Cell());
    for (const std::uint32_t bytes : shape.last(2)) add_size(has_shape, bytes);
    const bool has_bytes = work.kind != GpuOperation::Kind::kernel;
    add_size(has_bytes, work.bytes);
    add_size(has_bytes && work.duration > 0,
             1e9 * static_cast<double>(work.bytes) /
                 static_cast<double>(std::max<Time>(work.duration, 1)));
    for (const Index memory : {work.source_memory, work.target_memory}) {
        cells.push_back(memory != none ? defs.strings[memory] : Cell());
    }
    for (const Index end : {work.source, work.target}) {
        cells.push_back(work.kind == GpuOperation::Kind::copy ? gpus.label(end) : Cell());
    }
    cells.emplace_back(defs.rank_of(work.location));
    gpus.add_cells(cells, work.device);
    cells.insert(cells.end(), {gpus.stream(work.location).context, Cell(), work.stream, work.name});
    return cells;
}

void list_gpu_work(Input& input, const Request& request) {
    const Definitions& defs = input.trace().definitions();
    const Gpus gpus(defs);
    const std::size_t most = request.top.value_or(0) != 0 ? *request.top : SIZE_MAX / 2;
    std::vector<GpuOperation> all;
    bool has_more = false;
    const auto keep_first = [&] {
        std::stable_sort(all.begin(), all.end(), [](const GpuOperation& a, const GpuOperation& b) {
            return a.start < b.start;
        });
        has_more |= all.size() > most;
        all.resize(std::min(all.size(), most));
    };
    read_operations(input.trace(), gpus, [&](const GpuOperation& work) {
        if (input.trace().selection().contains(work.start)) all.push_back(work);
        if (all.size() / 2 > most) keep_first();
    });
    keep_first();
    support::TableStream stream(listing_columns(defs.ranks != 0), request.format);
    for (const GpuOperation& work : all) stream.add(listing_cells(work, defs, gpus));
    stream.finish(has_more ? "There are more; --top 0 shows all." : "");
}

}  // namespace

const Report cuda_gpu_trace_report{
    .name = "cuda_gpu_trace",
    .summary = "Every kernel, copy and memset, in the order of time",
    .write = list_gpu_work,
    .needs = journal::Api::cuda,
};

}  // namespace trace_run::report
