#include "launcher/nsys_options.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "journal/settings.hpp"
#include "journal/text.hpp"
#include "support/error.hpp"

namespace trace_run::launcher {
namespace {

// All of nsys's options take a value.
struct NsysOption {
    char letter;
    std::string_view flag;
    std::string_view own_flag;  // empty if it only confirms what trace-run does anyway
    std::string_view harmless;  // the values that do that, separated by commas
};

constexpr std::array<NsysOption, 17> nsys_options{{
    {'o', "output", "output"},
    {'f', "force-overwrite", "force-overwrite"},
    {0, "stats", "stats"},
    {'t', "trace", "trace"},
    {'y', "delay", "delay"},
    {'d', "duration", "duration"},
    {0, "sampling-frequency", "sample-rate"},
    {'s', "sample", "", "none,cpu,process-tree"},
    {'c', "capture-range", "", "none,cudaProfilerApi"},
    {0, "capture-range-end", "", "stop,repeat"},
    {0, "mpi-impl", "", "openmpi,mpich"},
    {0, "cuda-memory-usage", "", "true"},
    {0, "cuda-graph-trace", "", "node"},
    {0, "trace-fork-before-exec", "", "true"},
    {0, "cpuctxsw", "", "none"},
    {0, "kill", "", "none"},
    {'w', "show-output", "", "true"},
}};

constexpr std::string_view nsys_only_apis =
    "cublas,cublas-verbose,cudnn,cudla,cudla-verbose,cusolver,cusolver-verbose,cusparse,"
    "cusparse-verbose,cuda-hw,gds,nccl,nvmedia,nvvideo,openacc,opengl,opengl-annotations,oshmem,"
    "python-gil,syscall,ucx,vulkan,vulkan-annotations";

bool is_listed(std::string_view list, std::string_view word) {
    const Words words = split(list, ",");
    return std::find(words.begin(), words.end(), word) != words.end();
}

// nsys's OS runtime is the C library and pthreads.
std::string own_api_list(std::string_view list) {
    std::string own;
    for (const std::string& word : split(list, ", ")) {
        if (is_listed(nsys_only_apis, word)) {
            throw support::Error(
                "nsys's --trace={} is not supported; leave it out (the kernels and NVTX ranges of "
                "libraries come with cuda and nvtx)",
                word);
        }
        own += (own.empty() ? "" : ",") + (word == "osrt" ? "osrt,io,pthread" : word);
    }
    return own;
}

class NsysTranslator {
public:
    explicit NsysTranslator(std::span<const std::string> arguments) : rest_(arguments) {}

    Words translate() && {
        while (!rest_.empty() && rest_.front().starts_with('-') && rest_.front() != "--")
            option(take());
        // nsys samples unless it is told not to.
        if (apis_ || !samples_) {
            const std::string list = apis_.value_or("all");
            own_.push_back(fmt::format("--trace={}{}", list,
                                       list.empty() ? ""
                                       : samples_   ? ",sample"
                                                    : ",-sample"));
        }
        own_.insert(own_.end(), rest_.begin(), rest_.end());
        return std::move(own_);
    }

private:
    const std::string& take() {
        const std::string& argument = rest_.front();
        rest_ = rest_.subspan(1);
        return argument;
    }

    void option(const std::string& argument) {
        std::string_view value = argument;
        const bool is_long = argument.starts_with("--");
        const std::string_view typed =
            is_long ? journal::take_until(value, '=') : journal::take_front(value, 2);
        if (!is_long && value.starts_with('=')) value.remove_prefix(1);
        const auto known =
            std::find_if(nsys_options.begin(), nsys_options.end(), [&](const NsysOption& each) {
                return is_long ? each.flag == typed.substr(2) : each.letter == typed.back();
            });
        if (known == nsys_options.end()) return pass_on(argument, typed);
        if (typed.size() == argument.size()) {
            if (rest_.empty()) throw support::Error("{} needs a value, as it does in nsys", typed);
            value = take();
        }
        apply(*known, value);
    }

    // trace-run's own long options mean nothing else to nsys.
    void pass_on(const std::string& argument, std::string_view typed) {
        const auto own = std::find_if(
            journal::options().begin(), journal::options().end(),
            [&](const journal::Option& each) { return typed == "--" + std::string(each.flag); });
        if (own == journal::options().end() && typed != "--help" && typed != "-h") {
            throw support::Error(
                "nsys's option {} is not supported; leave it out, or see trace-run --help", typed);
        }
        own_.push_back(argument);
        const bool takes_next =
            own != journal::options().end() && !own->value_name.empty() && typed == argument;
        if (takes_next && !rest_.empty()) own_.push_back(take());
    }

    void apply(const NsysOption& option, std::string_view value) {
        if (option.own_flag.empty() && !is_listed(option.harmless, value)) {
            throw support::Error("nsys's option --{}={} is not supported; it may be {}",
                                 option.flag, value, option.harmless);
        }
        if (option.flag == "output" && value.find('%') != std::string_view::npos) {
            throw support::Error(
                "nsys's %-patterns in --output are not supported; give one name, since one result "
                "holds all ranks");
        }
        if (option.flag == "sample") samples_ = value != "none";
        if (option.flag == "capture-range" && value != "none") own_.emplace_back("--start-paused");
        if (option.flag == "duration" && value == "0") return;  // to the end
        if (option.flag == "trace") {
            apis_ = own_api_list(value);
        } else if (!option.own_flag.empty()) {
            own_.push_back(fmt::format("--{}={}", option.own_flag, value));
        }
    }

    std::span<const std::string> rest_;
    Words own_;
    std::optional<std::string> apis_;
    bool samples_ = true;
};

}  // namespace

Words from_nsys_arguments(std::span<const std::string> arguments) {
    return NsysTranslator(arguments).translate();
}

}  // namespace trace_run::launcher
