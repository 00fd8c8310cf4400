// A member sends parcels and then an empty message. The leader sends one empty message, when it has
// had all of that or wants no more.
#include "report/reading/pass.hpp"

#include "crew/crew.hpp"
#include "report/reading/archive.hpp"

namespace trace_run::report {
namespace {

struct Assignment {
    std::string anchor;
    std::string member;  // in words
    std::size_t all_locations = 0;
    Time from = 0;
    Time to = 0;
    std::vector<std::uint8_t> is_chosen;  // of each process
    Plan plan;
};

// Passes over one trace often follow each other.
const Archive& archive_at(const std::string& anchor) {
    static std::optional<Archive> latest;
    if (!latest || latest->anchor != anchor) latest.emplace(anchor);
    return *latest;
}

void send_frames(const Assignment& task, crew::Channel& leader) {
    const Archive& archive = archive_at(task.anchor);
    if (archive.definitions.locations.size() != task.all_locations ||
        archive.definitions.processes.size() != task.is_chosen.size()) {
        throw support::Error("{} is another trace there", task.anchor);
    }
    const TraceView trace(archive,
                          {task.from, task.to, {task.is_chosen.begin(), task.is_chosen.end()}});
    ShardPool pool(trace, task.plan);
    FrameMerger merger(pool.size(),
                       [&pool](std::size_t shard, Parcel& parcel) { pool.fetch(shard, parcel); });
    Parcel parcel;
    while (const Frame* frame = merger.next()) {
        append_frame(parcel, *frame, frame->contents());
        if (parcel.size() < parcel_bytes) continue;
        if (leader.has_message()) return;
        leader.send(parcel);
        parcel.clear();
    }
    if (!parcel.empty()) leader.send(parcel);
}

class ReadingJob final : public crew::Job {
public:
    ReadingJob() noexcept : Job("read") {}

    using Job::order;

    void serve(std::span<const std::byte> arguments, crew::Channel& leader) const override {
        const auto task = crew::unpacked<Assignment>(arguments);
        Parcel parcel;
        try {
            if (!task.plan.locations.empty()) send_frames(task, leader);
        } catch (const std::exception& error) {
            const std::string text =
                fmt::format("{}, cannot read its share, and all nodes must see the trace: {}",
                            task.member, error.what());
            append_frame(parcel,
                         {std::numeric_limits<Time>::min(), task.plan.locations.front(), none,
                          Frame::failure},
                         std::as_bytes(std::span(text)));
            leader.send(parcel);
        }
        leader.send({});
        leader.receive(parcel);
    }
};

const ReadingJob reading_job;

}  // namespace

Pass::Pass(const TraceView& trace, const Plan& plan)
    : trace_(trace), own_(plan), is_reading_(crew::members() - 1, true) {
    std::vector<std::vector<Index>> shares =
        divide(plan.locations, crew::members(), trace.definitions());
    const Selection& selection = trace.selection();
    Assignment task{trace.anchor(),
                    "",
                    trace.definitions().locations.size(),
                    selection.from,
                    selection.to,
                    {selection.processes.begin(), selection.processes.end()},
                    plan};
    reading_job.order([&](std::size_t member) {
        task.member = crew::describe(member);
        task.plan.locations = std::move(shares[member]);
        return support::packed(task);
    });
    own_.locations = std::move(shares.front());
}

Pass::~Pass() {
    merger_.reset();
    pool_.reset();
    for (std::size_t member = 1; member <= is_reading_.size(); ++member)
        crew::channel_to(member).send({});
    Parcel parcel;
    for (std::size_t member = 1; member <= is_reading_.size(); ++member) {
        for (bool has_more = is_reading_[member - 1]; has_more; has_more = !parcel.empty())
            crew::channel_to(member).receive(parcel);
    }
}

// This process's shards come first.
void Pass::fetch(std::size_t stream, Parcel& parcel) {
    if (stream < pool_->size()) return pool_->fetch(stream, parcel);
    const std::size_t other = stream - pool_->size();
    crew::channel_to(other + 1).receive(parcel);
    is_reading_[other] = !parcel.empty();
}

const Frame* Pass::next() {
    // Not in the constructor, after whose failure nobody would stop the members.
    if (!merger_) {
        pool_.emplace(trace_, own_);
        merger_.emplace(pool_->size() + is_reading_.size(),
                        [this](std::size_t stream, Parcel& parcel) { fetch(stream, parcel); });
    }
    const Frame* frame = merger_->next();
    if (frame == nullptr || frame->topic != Frame::failure) return frame;
    const std::span<const char> text = frame->contents<char>();
    throw support::Error("{}", std::string_view(text.data(), text.size()));
}

}  // namespace trace_run::report
