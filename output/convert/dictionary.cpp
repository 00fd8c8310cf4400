#include "output/convert/dictionary.hpp"

#include <fmt/core.h>

#include "journal/codec.hpp"
#include "journal/python.hpp"
#include "journal/text.hpp"
#include "output/convert/timers.hpp"

namespace trace_run::output {
namespace {

namespace definition = journal::definition;

constexpr std::uint32_t most_ranks = 1U << 24;

std::vector<std::string> split_arguments(std::string_view text) {
    std::vector<std::string> words;
    while (!text.empty()) {
        const std::size_t end = std::min(text.find('\0'), text.size());
        words.emplace_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return words;
}

}  // namespace

void Numbering::set(std::uint32_t id, std::uint32_t index) {
    // A process counts up, so a far larger number is nonsense and must not be given memory.
    constexpr std::size_t longest_leap = std::size_t{1} << 16;
    if (id == 0 || id > indices_.size() + longest_leap) return;
    if (id >= indices_.size()) indices_.resize(std::size_t{id} + 1, none);
    indices_[id] = index;
}

Dictionary::Dictionary(Part& part, std::string journal_name)
    : part_(part),
      outline_(part.summary.outline),
      contents_(part.summary.contents),
      process_(next_index(outline_.processes)) {
    outline_.processes.push_back({.journal = std::move(journal_name)});
}

bool Dictionary::read(journal::Bytes block) {
    journal::Decoder decoder(block);
    while (decoder.next_record<journal::Definition>([&](const auto& record) { add(record); })) {
    }
    return !decoder.failed();
}

std::uint32_t Dictionary::function(std::uint32_t id) {
    const std::uint32_t known = functions_[id];
    return known != none ? known : part_.functions({"(unknown)", journal::Api::osrt});
}

Site Dictionary::site(std::uint32_t function, std::uint32_t module, std::uint64_t address) {
    Site site{this->function(function), modules_[module], address};
    if (site.module != none) site.address -= module_biases_[module];
    if (part_.functions[site.function].role == journal::Role::script_function) {
        const Origin& origin = part_.functions[site.function].origin.value;
        return {site.function, origin.module, std::uint64_t{origin.line} + 1};
    }
    if (part_.functions[site.function].role == journal::Role::compiled_function) {
        const std::uint64_t start = site.address - 1;
        const std::string file = site.module != none ? part_.modules[site.module].path : "";
        site.function = part_.functions({fmt::format("{}+{:#x}", journal::base_name(file), start),
                                         journal::Api::functions,
                                         journal::Role::compiled_function,
                                         false,
                                         {{.module = site.module, .address = start}}});
    } else if (part_.functions[site.function].is_directive()) {
        // Each of OpenMP's constructs is a region of its own. The merge finds it a better name.
        Function construct = part_.functions[site.function];
        const std::string file = site.module != none ? part_.modules[site.module].path : "";
        construct.name += fmt::format("{}{}+{:#x}", journal::openmp::place_mark,
                                      journal::base_name(file), site.address);
        construct.origin = {{.module = site.module, .address = site.address}};
        site.function = part_.functions(construct);
    }
    return site;
}

Callee Dictionary::callee(std::uint32_t function, std::uint32_t module, std::uint64_t address) {
    return part_.callee(site(function, module, address));
}

Dictionary::ThreadEntry Dictionary::thread(std::uint32_t stream) {
    if (!threads_.contains(stream)) {
        add(definition::Thread{stream, ~stream, 0, journal::ThreadKind::orphan, process().start});
    }
    return threads_.at(stream);
}

void Dictionary::add(const definition::Identity& identity) {
    outline_.domain = {std::string(identity.host), std::string(identity.boot_id), identity.counter,
                       identity.time_namespace};
    if (process_ == 0) outline_.clock.wall_minus_monotonic_ns = identity.wall_minus_monotonic_ns;
    outline_.mode = identity.mode;
    outline_.apis = identity.apis & journal::known_apis;
    outline_.windowed |= identity.windowed;
    process().losses.filtered_communication = identity.filters_communication;
    process().pid = identity.pid;
    process().parent_pid = identity.parent_pid;
}

void Dictionary::add(const definition::Image& image) {
    if (process().start == 0) process().start = image.time;
    process().path = image.path;
    process().arguments = split_arguments(image.arguments);
}

void Dictionary::add(const definition::Thread& thread) {
    const ThreadEntry entry{next_index(contents_.threads), thread.slot};
    if (!threads_.try_emplace(thread.stream, entry).second) return;
    contents_.threads.push_back(
        {.process = process_, .tid = thread.tid, .kind = thread.kind, .start = thread.time});
}

void Dictionary::add(const definition::Function& function) {
    outline_.gpu.is_used |=
        function.api == journal::Api::cuda || function.api == journal::Api::nvtx;
    functions_.set(function.id,
                   part_.functions({std::string(function.name), function.api, function.role}));
}

void Dictionary::add(const definition::NamedFunction& function) {
    Origin origin{std::string(function.file), function.line};
    // The module that the function's sampled frames have.
    if (function.role == journal::Role::script_function) {
        origin.module = part_.modules(
            {origin.file, std::string(journal::python::identity_mark) +
                              std::to_string(origin.line) + " " +
                              std::string(function.name.substr(function.name.find(':') + 1))});
    }
    functions_.set(function.id,
                   part_.functions(
                       {std::string(function.name), function.api, function.role, false, {origin}}));
}

void Dictionary::add(const definition::Paused& paused) {
    if (paused.is_paused) {
        paused_since_ = std::min(paused_since_, paused.time);
        outline_.windowed = true;
        add(
            definition::Note{"tracing was paused; neither the trace nor the totals have the calls "
                             "of that time"});
    } else if (paused_since_ != never) {
        const Ticks length = paused.time - std::min(paused.time, paused_since_);
        past_pauses_.emplace_back(std::exchange(paused_since_, never), paused.time);
        pauses_.timed_calls = ++pauses_.calls;
        pauses_.ticks += length;
        pauses_.min_ticks = std::min(pauses_.min_ticks, length);
        pauses_.max_ticks = std::max(pauses_.max_ticks, length);
    }
}

Ticks Dictionary::unpaused_between(Ticks from, Ticks to) const {
    to = std::max(from, std::min(to, paused_since_));
    Ticks ticks = to - from;
    for (auto pause = past_pauses_.rbegin(); pause != past_pauses_.rend() && pause->second > from;
         ++pause) {
        const Ticks start = std::clamp(pause->first, from, to);
        ticks -= std::min(ticks, std::clamp(pause->second, start, to) - start);
    }
    return ticks;
}

void Dictionary::tally_pauses(Thread& first) {
    add(definition::Paused{process().end, false});
    if (pauses_.calls == 0) return;
    pauses_.site =
        part_.sites({part_.functions({"(paused)", journal::Api::regions, journal::Role::pause})});
    first.totals.push_back(pauses_);
}

void Dictionary::add(const definition::Module& module) {
    modules_.set(module.id,
                 part_.modules({std::string(module.path), std::string(module.build_id)}));
    module_biases_[module.id] = module.bias;
}

// After an exec the process says it all again.
void Dictionary::add(const definition::Recording& recording) {
    Window& window = process().window;
    if (recording.on) {
        if (!std::exchange(has_recorded_, true)) window.from = recording.time;
    } else if (recording.time != 0) {
        window.to = std::min(window.to, recording.time);
    } else if (!has_recorded_) {
        window.from = never;
    }
}

void Dictionary::add(const definition::Name& name) {
    using journal::NameOf;
    if (name.kind == NameOf::thread && threads_.contains(name.id)) {
        contents_.threads[threads_.at(name.id).index].name = name.text;
    } else if (name.kind == NameOf::comm && comms[name.id] != none) {
        contents_.mpi.comms[comms[name.id]].name = name.text;
    } else if (name.kind == NameOf::window && windows[name.id] != none) {
        contents_.mpi.windows[windows[name.id]].name = name.text;
    }
}

void Dictionary::add(const definition::ChildEnded& child) { outline_.children.push_back(child); }

void Dictionary::add(const definition::Note& note) {
    if (std::find(outline_.notes.begin(), outline_.notes.end(), note.text) ==
        outline_.notes.end()) {
        outline_.notes.emplace_back(note.text);
    }
}

void Dictionary::add(const definition::Rank& rank) {
    if (rank.rank < rank.size && rank.size <= most_ranks) outline_.rank = rank;
}

void Dictionary::add(const definition::GroupRun& run) {
    std::vector<Group>& all = contents_.mpi.groups;
    if (groups[run.group] == none) {
        groups.set(run.group, next_index(all));
        all.emplace_back();
    }
    if (groups[run.group] != none) {
        all[groups[run.group]].push_back({run.first, run.stride, run.count});
    }
}

void Dictionary::add(const definition::Comm& comm) {
    const bool has_members = comm.origin == journal::CommOrigin::self || groups[comm.group] != none;
    if (comm.origin >= journal::CommOrigin::foreign || !has_members) return;
    contents_.mpi.comms.push_back(
        {comm.origin, comms[comm.parent], comm.tag, groups[comm.group], groups[comm.remote_group]});
    comms.set(comm.id, next_index(contents_.mpi.comms) - 1);
}

void Dictionary::add(const definition::Window& window) {
    if (comms[window.comm] == none) return;
    windows.set(window.id, next_index(contents_.mpi.windows));
    contents_.mpi.windows.push_back({comms[window.comm]});
}

void Dictionary::add(const definition::EarlyMessages& messages) {
    if (comms[messages.comm] == none) return;
    contents_.mpi.early_messages.emplace_back(messages).comm = comms[messages.comm];
}

void Dictionary::add(const definition::EarlyCollectives& collectives) {
    if (collectives.kind == journal::NameOf::comm && comms[collectives.id] != none) {
        contents_.mpi.comms[comms[collectives.id]].early_collectives = collectives.count;
    } else if (collectives.kind == journal::NameOf::window && windows[collectives.id] != none) {
        contents_.mpi.windows[windows[collectives.id]].early_collectives = collectives.count;
    }
}

void Dictionary::add(const definition::File& file) {
    files.set(file.id, part_.files(std::string(file.path)));
}

// An MPI-IO handle is defined once its opening has returned, and so after those opened within it.
// Its number is given a place when the first of them names it.
void Dictionary::add(const definition::Handle& handle) {
    std::vector<Handle>& all = contents_.handles;
    if (handle.layer > journal::IoLayer::mpi) return;
    if (handle.parent != 0 && handles[handle.parent] == none) {
        add(definition::Handle{handle.parent, handle.file, journal::IoLayer::mpi});
    }
    const std::uint32_t file = files[handle.file] < most_mapped_files ? files[handle.file] : none;
    std::uint32_t index = handles[handle.id];
    if (index == none) {
        index = next_index(all);
        if (is_pooled(index)) {
            index = pooled_handles_.try_emplace({file, handle.layer, handle.parent != 0}, index)
                        .first->second;
        }
        if (index == all.size()) all.emplace_back();
        handles.set(handle.id, index);
    }
    const std::uint32_t parent = handles[handle.parent];
    all[index] = {file,
                  handle.layer,
                  is_pooled(index) ? O_RDWR : handle.flags,
                  parent < index ? parent : none,
                  comms[handle.comm],
                  all[index].is_created};
}

void Dictionary::add(const definition::Sampler& sampler) {
    if (const std::string note = shortfall_of(sampler); !note.empty()) add(definition::Note{note});
    if (sampler.kind == journal::SamplerKind::none) return;
    const std::uint32_t index = thread(sampler.stream).index;
    contents_.threads[index].timer = part_.timers({sampler.kind, sampler.period_ns});
}

void Dictionary::add(const definition::Unfreed& unfreed) {
    contents_.unfreed.push_back({process_,
                                 callee(unfreed.function, unfreed.module, unfreed.address).site,
                                 unfreed.blocks, unfreed.bytes, unfreed.estimated});
}

}  // namespace trace_run::output
