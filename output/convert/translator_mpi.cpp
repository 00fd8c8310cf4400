// Messages, collectives and one-sided communication.
#include <algorithm>

#include "output/convert/translator.hpp"

namespace trace_run::output {
namespace {

namespace event = journal::event;
using Op = journal::CollectiveOp;
using Sync = journal::RmaSyncKind;

// A thread that never synchronises must not make the writer grow.
constexpr std::size_t most_open_transfers = std::size_t{1} << 18;
constexpr OTF2_RmaSyncLevel full_sync = OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;

OTF2_CollectiveOp operation(Op op) {
    static_assert(static_cast<int>(Op::destroy_handle) == OTF2_COLLECTIVE_OP_DESTROY_HANDLE);
    switch (op) {
        case Op::create_and_allocate: return OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE;
        case Op::destroy_and_deallocate: return OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE;
        default: return static_cast<OTF2_CollectiveOp>(op);
    }
}

std::uint32_t root_of(std::uint32_t root) {
    switch (root) {
        case journal::root::none: return OTF2_COLLECTIVE_ROOT_NONE;
        case journal::root::self: return OTF2_COLLECTIVE_ROOT_SELF;
        case journal::root::this_group: return OTF2_COLLECTIVE_ROOT_THIS_GROUP;
        default: return root - journal::root::first_rank;
    }
}

std::uint32_t remote_of(std::uint32_t target) {
    return target == journal::all_targets ? OTF2_UNDEFINED_UINT32 : target - 1;
}

// Even for the transfers that have a request, odd for the others.
std::uint64_t id_of_request(std::uint64_t request) { return 2 * request; }

}  // namespace

void Translator::open(Ticks time, const event::Send& send) {
    context_.stamps.add({send.comm, send.peer, send.tag, true}, thread_, time);
    lane_.write<OTF2_EvtWriter_MpiSend>(time, send.peer, comm_reference(send.comm), send.tag,
                                        send.bytes);
}

void Translator::close(Ticks time, const event::Receive& receive) {
    context_.stamps.add({receive.comm, receive.peer, receive.tag, false}, thread_, time);
    lane_.write<OTF2_EvtWriter_MpiRecv>(time, receive.peer, comm_reference(receive.comm),
                                        receive.tag, receive.bytes);
}

void Translator::open(Ticks time, const event::SendStart& send) {
    context_.stamps.add({send.comm, send.peer, send.tag, true}, thread_, time);
    lane_.write<OTF2_EvtWriter_MpiIsend>(time, send.peer, comm_reference(send.comm), send.tag,
                                         send.bytes, send.request);
}

void Translator::close(Ticks time, const event::SendDone& done) {
    lane_.write<OTF2_EvtWriter_MpiIsendComplete>(time, done.request);
}

void Translator::close(Ticks time, const event::ReceiveStart& start) {
    lane_.write<OTF2_EvtWriter_MpiIrecvRequest>(time, start.request);
}

void Translator::close(Ticks time, const event::ReceiveDone& done) {
    context_.stamps.add({done.comm, done.peer, done.tag, false}, thread_, time);
    lane_.write<OTF2_EvtWriter_MpiIrecv>(time, done.peer, comm_reference(done.comm), done.tag,
                                         done.bytes, done.request);
}

void Translator::close(Ticks time, const event::Cancelled& cancelled) {
    lane_.write<OTF2_EvtWriter_MpiRequestCancelled>(time, cancelled.request);
}

void Translator::open(Ticks time, const event::Collective& collective) {
    if (collective.request == 0) lane_.write<OTF2_EvtWriter_MpiCollectiveBegin>(time);
}

void Translator::close(Ticks time, const event::Collective& collective) {
    const OTF2_CollectiveOp op = operation(collective.op);
    const OTF2_CommRef comm = comm_reference(collective.comm);
    const std::uint32_t root = root_of(collective.root);
    if (collective.request != 0) {
        return lane_.write<OTF2_EvtWriter_NonBlockingCollectiveComplete>(
            time, op, comm, root, collective.sent, collective.received, collective.request);
    }
    if (collective.order != 0) {
        // The start may have been moved to that of the window, and then proves nothing.
        const bool is_clipped = starts_.back() == context_.foresight.window.from;
        const auto order = static_cast<std::uint8_t>(
            collective.order & (is_clipped ? journal::order::takes : collective.order));
        context_.stamps.add({collective.comm, order, collective.ordinal, starts_.back(), time});
    }
    lane_.write<OTF2_EvtWriter_MpiCollectiveEnd>(time, op, comm, root, collective.sent,
                                                 collective.received);
}

void Translator::open(Ticks time, const event::CollectiveStart& start) {
    lane_.write<OTF2_EvtWriter_NonBlockingCollectiveRequest>(time, start.request);
}

void Translator::close(Ticks time, const event::CommCreated& created) {
    lane_.write<OTF2_EvtWriter_CommCreate>(time, comm_reference(created.comm));
}

void Translator::close(Ticks time, const event::CommFreed& freed) {
    lane_.write<OTF2_EvtWriter_CommDestroy>(time, comm_reference(freed.comm));
}

void Translator::open(Ticks time, const event::WindowCollective& /*collective*/) {
    lane_.write<OTF2_EvtWriter_RmaCollectiveBegin>(time);
}

void Translator::close(Ticks time, const event::WindowCollective& collective) {
    const std::uint32_t window = collective.window;
    complete_transfers(time, window, journal::all_targets, true);
    if (collective.op == Op::create_handle || collective.op == Op::create_and_allocate) {
        lane_.write<OTF2_EvtWriter_RmaWinCreate>(time, window);
    } else if (collective.op != Op::barrier) {
        lane_.write<OTF2_EvtWriter_RmaWinDestroy>(time, window);
    }
    const OTF2_RmaSyncLevel level =
        collective.op == Op::barrier ? full_sync : OTF2_RmaSyncLevel{OTF2_RMA_SYNC_LEVEL_PROCESS};
    lane_.write<OTF2_EvtWriter_RmaCollectiveEnd>(time, operation(collective.op), level, window,
                                                 OTF2_COLLECTIVE_ROOT_NONE, 0U, 0U);
}

void Translator::open(Ticks time, const event::RmaTransfer& transfer) {
    using Kind = journal::RmaKind;
    const std::uint32_t window = transfer.window;
    const std::uint32_t remote = remote_of(transfer.target);
    std::uint64_t id = id_of_request(transfer.request);
    if (transfer.request == 0) {
        if (open_transfers_ == most_open_transfers) {
            const auto oldest = std::ranges::min_element(
                transfers_, {}, [](const auto& entry) { return entry.second.front(); });
            complete_transfers(time, oldest->first.first, journal::all_targets, false);
        }
        id = std::uint64_t{thread_} << 40 | (2 * transfer_count_++ + 1);
        transfers_[{window, transfer.target}].push_back(id);
        ++open_transfers_;
    }
    if (transfer.kind == Kind::put) {
        return lane_.write<OTF2_EvtWriter_RmaPut>(time, window, remote, transfer.sent, id);
    }
    if (transfer.kind == Kind::get) {
        return lane_.write<OTF2_EvtWriter_RmaGet>(time, window, remote, transfer.received, id);
    }
    const OTF2_RmaAtomicType type =
        transfer.kind == Kind::accumulate         ? OTF2_RMA_ATOMIC_TYPE_ACCUMULATE
        : transfer.kind == Kind::fetch_accumulate ? OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE
                                                  : OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
    lane_.write<OTF2_EvtWriter_RmaAtomic>(time, window, remote, type, transfer.sent,
                                          transfer.received, id);
}

void Translator::close(Ticks time, const event::RmaDone& done) {
    lane_.write<OTF2_EvtWriter_RmaOpCompleteNonBlocking>(time, done.window,
                                                         id_of_request(done.request));
}

void Translator::complete_transfers(Ticks time, std::uint32_t window, std::uint32_t target,
                                    bool remotely) {
    const bool takes_all = target == journal::all_targets;
    const auto last = transfers_.upper_bound({window, takes_all ? none : target});
    std::vector<std::uint64_t> ids;
    for (auto each = transfers_.lower_bound({window, takes_all ? 0 : target}); each != last;
         each = transfers_.erase(each)) {
        ids.insert(ids.end(), each->second.begin(), each->second.end());
    }
    open_transfers_ -= ids.size();
    std::sort(ids.begin(), ids.end());  // as they began
    for (const std::uint64_t id : ids) {
        lane_.write<OTF2_EvtWriter_RmaOpCompleteBlocking>(time, window, id);
        if (remotely) lane_.write<OTF2_EvtWriter_RmaOpCompleteRemote>(time, window, id);
    }
}

void Translator::open(Ticks time, const event::RmaSync& sync) {
    if (sync.kind != Sync::lock_shared && sync.kind != Sync::lock_exclusive) return;
    const OTF2_LockType type =
        sync.kind == Sync::lock_shared ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE;
    lane_.write<OTF2_EvtWriter_RmaRequestLock>(time, sync.window, remote_of(sync.target), 0U, type);
}

void Translator::close(Ticks time, const event::RmaSync& sync) {
    const std::uint32_t window = sync.window;
    switch (sync.kind) {
        case Sync::unlock:
            complete_transfers(time, window, sync.target, true);
            return lane_.write<OTF2_EvtWriter_RmaReleaseLock>(time, window, remote_of(sync.target),
                                                              0U);
        case Sync::flush:
        case Sync::flush_local:
            return complete_transfers(time, window, sync.target, sync.kind == Sync::flush);
        case Sync::memory:
            return lane_.write<OTF2_EvtWriter_RmaSync>(time, window, OTF2_UNDEFINED_UINT32,
                                                       OTF2_RMA_SYNC_TYPE_MEMORY);
        case Sync::post:
        case Sync::start:
            return lane_.write<OTF2_EvtWriter_RmaGroupSync>(time, OTF2_RMA_SYNC_LEVEL_NONE, window,
                                                            sync.target);
        case Sync::complete:
            complete_transfers(time, window, journal::all_targets, false);
            [[fallthrough]];
        case Sync::wait:
            return lane_.write<OTF2_EvtWriter_RmaGroupSync>(time, full_sync, window, sync.target);
        default: return;
    }
}

}  // namespace trace_run::output
