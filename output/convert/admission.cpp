#include "output/convert/admission.hpp"

#include "output/convert/visit.hpp"
#include "output/stretches.hpp"

namespace trace_run::output {
namespace {

namespace event = journal::event;

class Admission {
public:
    Admission(Context& context, journal::Event& detail)
        : context_(context),
          detail_(detail),
          dictionary_(context.dictionary),
          trims_(context.foresight.trims) {}

    bool operator()(event::Send& send) { return message(send, true); }
    bool operator()(event::Receive& receive) { return message(receive, false); }
    bool operator()(event::SendStart& send) { return start(send.request, message(send, true)); }
    bool operator()(event::SendDone& done) { return end(done.request); }
    bool operator()(event::ReceiveStart& posted) { return start(posted.request, true); }
    bool operator()(event::ReceiveDone& done) {
        if (!end(done.request)) return false;
        // Its request has begun in the trace, and must end there.
        if (!message(done, false)) detail_ = event::Cancelled{done.request};
        return true;
    }
    bool operator()(event::Skipped& /*skipped*/) const { return false; }
    bool operator()(event::Cancelled& cancelled) { return end(cancelled.request); }

    bool operator()(event::Collective& collective) {
        return (collective.request == 0 || end(collective.request)) && in_window(collective) &&
               collective.op <= journal::CollectiveOp::destroy_and_deallocate;
    }
    bool operator()(event::CollectiveStart& collective) {
        return start(collective.request, in_window(collective));
    }
    bool operator()(event::CommCreated& created) { return comm(created.comm); }
    bool operator()(event::CommFreed& freed) { return comm(freed.comm); }

    bool operator()(event::WindowCollective& collective) {
        return window(collective.window) &&
               is_kept(trims_.kept_window_collectives, collective.window, collective.ordinal);
    }
    bool operator()(event::RmaTransfer& transfer) {
        return window(transfer.window) && (transfer.request == 0 || start(transfer.request, true));
    }
    bool operator()(event::RmaDone& done) { return end(done.request) && window(done.window); }
    bool operator()(event::RmaSync& sync) {
        return window(sync.window) && (sync.kind < journal::RmaSyncKind::post ||
                                       renumber(dictionary_.groups, sync.target));
    }

    bool operator()(event::Opened& opened) { return own_handle(opened.handle); }
    bool operator()(event::Duplicated& duplicated) {
        renumber(dictionary_.handles, duplicated.handle);
        return own_handle(duplicated.copy);
    }
    bool operator()(event::Closed& closed) { return own_handle(closed.handle); }
    bool operator()(event::Seek& seek) { return renumber(dictionary_.handles, seek.handle); }
    bool operator()(event::Deleted& deleted) {
        return renumber(dictionary_.files, deleted.file) && deleted.file < most_mapped_files &&
               deleted.layer <= journal::IoLayer::mpi;
    }
    bool operator()(event::IoTransfer& transfer) {
        return renumber(dictionary_.handles, transfer.handle) &&
               (transfer.request == 0 || start(transfer.request, true));
    }
    bool operator()(event::IoFolded& folded) {
        return renumber(dictionary_.handles, folded.handle);
    }
    bool operator()(event::IoDone& done) {
        return end(done.request) && renumber(dictionary_.handles, done.handle);
    }

    bool operator()(event::ThreadJoined& /*joined*/) const {
        return context_.foresight.links_threads;
    }
    bool operator()(auto& /*other*/) const { return true; }

private:
    static bool renumber(const Numbering& numbering, std::uint32_t& id) {
        id = numbering[id];
        return id != none;
    }
    static bool is_kept(const std::vector<Stretches>& kept, std::uint32_t index,
                        std::uint64_t ordinal) {
        return index >= kept.size() || contains(kept[index], ordinal);
    }

    bool comm(std::uint32_t& id) const {
        return renumber(dictionary_.comms, id) && !context_.has_lost_communication;
    }
    bool window(std::uint32_t& id) const {
        return renumber(dictionary_.windows, id) && !context_.has_lost_communication;
    }
    // Whether the trace shows where the handle begins and ends.
    bool own_handle(std::uint32_t& id) const {
        return renumber(dictionary_.handles, id) && !Dictionary::is_pooled(id) &&
               !context_.foresight.is_damaged;
    }

    bool in_window(auto& collective) const {
        return comm(collective.comm) &&
               is_kept(trims_.kept_collectives, collective.comm, collective.ordinal);
    }

    bool message(auto& record, bool is_send) {
        if (!comm(record.comm)) return false;
        if (trims_.messages.empty()) return true;
        const auto trim = trims_.messages.find({record.comm, record.peer, record.tag, is_send});
        return trim == trims_.messages.end() || contains(trim->second.kept, trim->second.seen++);
    }

    bool start(std::uint64_t request, bool is_wanted) {
        if (context_.has_lost_communication) return false;
        if (!is_wanted) context_.trimmed_requests.insert(request);
        if (is_wanted && context_.foresight.is_damaged) context_.started_requests.insert(request);
        return is_wanted;
    }

    bool end(std::uint64_t request) {
        if (context_.has_lost_communication) return false;
        if (context_.foresight.is_damaged) return context_.started_requests.erase(request) != 0;
        return context_.trimmed_requests.empty() || context_.trimmed_requests.erase(request) == 0;
    }

    Context& context_;
    journal::Event& detail_;
    Dictionary& dictionary_;
    Trims& trims_;
};

}  // namespace

bool admit(Context& context, journal::Event& detail) {
    if (const auto* whole = std::get_if<event::IoWhole>(&detail)) {
        detail =
            event::IoTransfer{whole->handle, whole->mode, false, whole->bytes, whole->bytes + 1};
    }
    bool is_admitted = false;
    visit_quickly(detail, [&](auto& record) { is_admitted = Admission(context, detail)(record); });
    return is_admitted;
}

}  // namespace trace_run::output
