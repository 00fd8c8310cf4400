// Reads a journal's definitions into a part, and then knows what the journal's numbers stand for.
#pragma once

#include <unordered_map>

#include "journal/block.hpp"
#include "output/convert/part.hpp"

namespace trace_run::output {

// From the numbers that a process counted up to the part's indices.
class Numbering {
public:
    void set(std::uint32_t id, std::uint32_t index);
    // `none` for a number that was never defined.
    std::uint32_t operator[](std::uint32_t id) const {
        return id < indices_.size() ? indices_[id] : none;
    }

private:
    std::vector<std::uint32_t> indices_;
};

class Dictionary {
public:
    struct ThreadEntry {
        std::uint32_t index;
        std::uint32_t slot;
    };

    // Adds a process to the part.
    Dictionary(Part& part, std::string journal_name);

    // False if the block holds something that is no definition.
    bool read(journal::Bytes block);

    Process& process() { return part_.summary.outline.processes[process_]; }
    std::uint32_t function(std::uint32_t id);
    Site site(std::uint32_t function, std::uint32_t module, std::uint64_t address);
    Callee callee(std::uint32_t function, std::uint32_t module, std::uint64_t address);
    // A stream whose definition was lost is given one.
    ThreadEntry thread(std::uint32_t stream);
    // Whether the handle stands for many openings, and so has no beginning or end.
    static bool is_pooled(std::uint32_t handle) { return handle >= most_own_handles; }

    // Puts the time of the pauses among the totals of the process's first thread.
    void tally_pauses(Thread& first);
    // The time between the two that lay in no pause.
    [[nodiscard]] Ticks unpaused_between(Ticks from, Ticks to) const;

    Numbering groups;
    Numbering comms;  // of those that get records
    Numbering windows;
    Numbering files;
    Numbering handles;

private:
    // A mapping table must fit in one chunk, and every reader holds all handles.
    static constexpr std::uint32_t most_own_handles = 1U << 17;

    void add(const journal::definition::Identity& identity);
    void add(const journal::definition::Image& image);
    void add(const journal::definition::Thread& thread);
    void add(const journal::definition::Function& function);
    void add(const journal::definition::Module& module);
    void add(const journal::definition::Recording& recording);
    void add(const journal::definition::Name& name);
    void add(const journal::definition::ChildEnded& child);
    void add(const journal::definition::Note& note);
    void add(const journal::definition::Rank& rank);
    void add(const journal::definition::GroupRun& run);
    void add(const journal::definition::Comm& comm);
    void add(const journal::definition::Window& window);
    void add(const journal::definition::EarlyMessages& messages);
    void add(const journal::definition::EarlyCollectives& collectives);
    void add(const journal::definition::File& file);
    void add(const journal::definition::Handle& handle);
    void add(const journal::definition::Unfreed& unfreed);
    void add(const journal::definition::Sampler& sampler);
    void add(const journal::definition::NamedFunction& function);
    void add(const journal::definition::Paused& paused);
    // output/gpu/translation.cpp
    void add(const journal::definition::GpuDevice& given);
    void add(const journal::definition::GpuContext& context);
    void add(const journal::definition::GpuName& given);
    void add(const journal::definition::GpuLosses& losses);

    Part& part_;
    Outline& outline_;
    Contents& contents_;
    std::uint32_t process_;
    Numbering functions_;
    Numbering modules_;
    std::unordered_map<std::uint32_t, std::uint64_t> module_biases_;
    std::unordered_map<std::uint32_t, ThreadEntry> threads_;
    std::map<std::tuple<std::uint32_t, journal::IoLayer, bool>, std::uint32_t> pooled_handles_;
    bool has_recorded_ = false;
    Ticks paused_since_ = never;
    Totals pauses_{.nested = true};
    std::vector<std::pair<Ticks, Ticks>> past_pauses_;
};

}  // namespace trace_run::output
