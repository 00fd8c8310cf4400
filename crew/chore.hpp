// A function that the whole crew applies to a list: each process to a stretch, with all its
// threads.
#pragma once

#include "crew/crew.hpp"
#include "support/progress.hpp"
#include "support/resources.hpp"

namespace trace_run::crew {

// The indices below `count` that each member gets: a stretch, and for the leader those that stay.
std::vector<std::vector<std::size_t>> deal(std::size_t count,
                                           const std::function<bool(std::size_t)>& stays);

// Says, the first time, that the leader had to do a member's work.
void note_stand_in(std::string_view complaint);

// Both types are such as support/packing.hpp takes. Where a member fails, the leader does that item
// again. So an error is the very one that a single process meets, and `work` must bear repeating.
template <class Input, class Output>
class Chore final : public Job {
public:
    using Work = Output (*)(const Input& input);

    // `threads` is crew::threads, crew::file_threads or the like.
    Chore(std::string_view name, Work work, std::size_t (*threads)()) noexcept
        : Job(name), work_(work), threads_(threads) {}

    // Gives an output for each input. Those that `stay` are not handed to other processes.
    std::vector<Output> share(std::span<const Input> inputs, support::Progress* progress = nullptr,
                              const std::function<bool(const Input&)>& stays = {}) const {
        const std::vector<std::vector<std::size_t>> shares =
            deal(inputs.size(), [&](std::size_t index) { return stays && stays(inputs[index]); });
        order([&](std::size_t member) {
            support::Bytes bytes = support::packed(shares[member].size());
            for (const std::size_t index : shares[member]) support::pack(bytes, inputs[index]);
            return bytes;
        });

        std::vector<std::optional<Output>> done(inputs.size());
        const auto do_here = [&](const std::vector<std::size_t>& some) {
            support::parallel_for(some.size(), threads_(), [&](std::size_t at) {
                done[some[at]].emplace(work_(inputs[some[at]]));
                if (progress != nullptr) progress->advance();
            });
        };
        std::exception_ptr own_failure;
        try {
            do_here(shares.front());
        } catch (...) {
            own_failure = std::current_exception();
        }
        std::string complaint;
        std::vector<std::size_t> undone;
        support::Bytes message;
        for (std::size_t member = 1; member < members(); ++member) {
            channel_to(member).receive(message);
            auto reply = unpacked<Reply>(message);
            reply.outputs.resize(shares[member].size());
            for (std::size_t at = 0; at < reply.outputs.size(); ++at) {
                if (!reply.outputs[at]) undone.push_back(shares[member][at]);
                done[shares[member][at]] = std::move(reply.outputs[at]);
            }
            if (complaint.empty() && !reply.failure.empty())
                complaint = fmt::format("{}: {}", describe(member), reply.failure);
        }
        if (own_failure) std::rethrow_exception(own_failure);
        do_here(undone);
        if (!complaint.empty()) note_stand_in(complaint);
        std::vector<Output> outputs;
        outputs.reserve(done.size());
        for (std::optional<Output>& output : done) {
            if (output) outputs.push_back(std::move(*output));
        }
        return outputs;
    }

private:
    struct Reply {
        std::vector<std::optional<Output>> outputs;
        std::string failure;
    };

    void serve(std::span<const std::byte> arguments, Channel& leader) const override {
        Reply reply;
        try {
            const auto inputs = unpacked<std::vector<Input>>(arguments);
            reply.outputs.resize(inputs.size());
            support::parallel_for(inputs.size(), threads_(), [&](std::size_t index) {
                reply.outputs[index].emplace(work_(inputs[index]));
            });
        } catch (const std::exception& error) {
            reply.failure = error.what();
        }
        leader.send(support::packed(reply));
    }

    Work work_;
    std::size_t (*threads_)();
};

}  // namespace trace_run::crew
