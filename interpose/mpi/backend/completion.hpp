// The calls that start, complete, cancel or free requests.
#pragma once

#include "interpose/mpi/backend/batch.hpp"

namespace trace_run::mpi::TRACE_RUN_BACKEND {

// The program's statuses, or ours if it asks for none.
class Statuses {
public:
    Statuses(MPI_Status* theirs, std::size_t count)
        : own_(theirs == MPI_STATUSES_IGNORE ? count : 0),
          statuses_(theirs == MPI_STATUSES_IGNORE && own_.data() != nullptr ? own_.data()
                                                                            : theirs) {}
    [[nodiscard]] MPI_Status* get() const { return statuses_; }
    [[nodiscard]] bool are_filled(int code) const {
        return statuses_ != MPI_STATUSES_IGNORE &&
               (code == MPI_SUCCESS || error_class(code) == MPI_ERR_IN_STATUS);
    }

private:
    Scratch<MPI_Status> own_;
    MPI_Status* statuses_;
};

inline void complete_all(Call& call, Batch& batch, const Statuses& statuses, int code) {
    for (std::size_t i = 0; i < batch.size(); ++i) {
        batch.complete_in_array(call, static_cast<int>(i), statuses.get()[i], code);
    }
}

struct WaitOne {
    static int run(Call& call, auto real, MPI_Request* request, MPI_Status* theirs) {
        BatchOfOne batch(1, request);
        batch.await(call);
        const Status status(theirs);
        const int code = real(request, status.get());
        call.stop();
        if (batch.has_ended(0, code)) batch.complete(call, 0, *status, code);
        call.finish();
        return code;
    }
};

struct TestOne : Polls {
    static int run(Call& call, auto real, MPI_Request* request, int* flag, MPI_Status* theirs) {
        BatchOfOne batch(1, request);
        const Status status(theirs);
        const int code = real(request, flag, status.get());
        if (code == MPI_SUCCESS && *flag == 0 && call.ends_untimed()) return code;
        call.stop();
        if (code == MPI_SUCCESS ? *flag != 0 : batch.has_ended(0, code)) {
            batch.complete(call, 0, *status, code);
        }
        batch.finish_test(call, code);
        return code;
    }
};

struct WaitAny {
    static int run(Call& call, auto real, int count, MPI_Request* array, int* index,
                   MPI_Status* theirs) {
        Batch batch(count, array);
        batch.await(call);
        const Status status(theirs);
        const int code = real(count, array, index, status.get());
        call.stop();
        if (index != nullptr && batch.has_ended(*index, code)) {
            batch.complete(call, *index, *status, code);
        }
        call.finish();
        return code;
    }
};

struct TestAny : Polls {
    static int run(Call& call, auto real, int count, MPI_Request* array, int* index, int* flag,
                   MPI_Status* theirs) {
        Batch batch(count, array);
        const Status status(theirs);
        const int code = real(count, array, index, flag, status.get());
        if (code == MPI_SUCCESS && *flag == 0 && call.ends_untimed()) return code;
        call.stop();
        if (code == MPI_SUCCESS ? *flag != 0 : index != nullptr && batch.has_ended(*index, code)) {
            batch.complete(call, *index, *status, code);
        }
        batch.finish_test(call, code);
        return code;
    }
};

struct WaitAll {
    static int run(Call& call, auto real, int count, MPI_Request* array, MPI_Status* theirs) {
        Batch batch(count, array);
        batch.await(call);
        const Statuses statuses(theirs, batch.size());
        const int code = real(count, array, statuses.get());
        call.stop();
        if (statuses.are_filled(code)) complete_all(call, batch, statuses, code);
        call.finish();
        return code;
    }
};

struct TestAll : Polls {
    static int run(Call& call, auto real, int count, MPI_Request* array, int* flag,
                   MPI_Status* theirs) {
        Batch batch(count, array);
        const Statuses statuses(theirs, batch.size());
        const int code = real(count, array, flag, statuses.get());
        if (code == MPI_SUCCESS && *flag == 0 && call.ends_untimed()) return code;
        call.stop();
        if (statuses.are_filled(code) && (code != MPI_SUCCESS || *flag != 0)) {
            complete_all(call, batch, statuses, code);
        }
        batch.finish_test(call, code);
        return code;
    }
};

template <bool Waits>
struct CompleteSome : std::conditional_t<Waits, std::false_type, Polls> {
    static int run(Call& call, auto real, int count, MPI_Request* array, int* completed,
                   int* indices, MPI_Status* theirs) {
        Batch batch(count, array);
        if (Waits) batch.await(call);
        const Statuses statuses(theirs, batch.size());
        const int code = real(count, array, completed, indices, statuses.get());
        if (code == MPI_SUCCESS && *completed == 0 && call.ends_untimed()) return code;
        call.stop();
        // MPI_UNDEFINED is negative.
        for (int i = 0; statuses.are_filled(code) && i < *completed; ++i) {
            batch.complete_in_array(call, indices[i], statuses.get()[i], code);
        }
        Waits ? call.finish() : batch.finish_test(call, code);
        return code;
    }
};

struct StartAll {
    static int run(Call& call, auto real, int count, MPI_Request* array) {
        Batch batch(count, array);
        const int code = real(count, array);
        call.stop();
        for (std::size_t i = 0; code == MPI_SUCCESS && i < batch.size(); ++i) {
            if (Request* request = batch.take(i)) {
                // Open MPI may give a restarted request a new handle.
                request->handle = key(array[i]);
                start_request(call, *request);
                requests.put_back(*request);
            }
        }
        call.finish();
        return code;
    }
};

struct Start {
    static int run(Call& call, auto real, MPI_Request* request) {
        return StartAll::run(
            call, [&](int, MPI_Request* one) { return real(one); }, 1, request);
    }
};

struct Cancel {
    static int run(Call& call, auto real, MPI_Request* variable) {
        if (variable == nullptr) return end_plainly(call, real(variable));
        Request* request = requests.take(key(*variable), variable);
        if (request == nullptr) request = adopt_skipped_receive(key(*variable), variable);
        if (request != nullptr) {
            request->cancelling = true;
            requests.put_back(*request);
        }
        return end_plainly(call, real(variable));
    }
};

// The end of a freed request is never seen, so the trace ends it here.
struct FreeRequest {
    static int run(Call& call, auto real, MPI_Request* variable) {
        Request* request = variable != nullptr ? requests.take(key(*variable), variable) : nullptr;
        if (request == nullptr) return end_plainly(call, real(variable));
        MPI_Status status{};
        int finished = 1;
        if (request->active && (request->kind == Kind::receive || request->cancelling)) {
            TRACE_RUN_PMPI(MPI_Request_get_status)(*variable, &finished, &status);
        }
        const int code = real(variable);
        call.stop();
        if (code == MPI_SUCCESS) {
            const bool is_unknown = finished == 0 && request->kind == Kind::receive;
            end_request(call, *request, status, is_unknown ? MPI_ERR_PENDING : MPI_SUCCESS);
            requests.release(*request);
        } else {
            requests.put_back(*request);
        }
        call.finish();
        return code;
    }
};

}  // namespace trace_run::mpi::TRACE_RUN_BACKEND
