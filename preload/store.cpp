#include "preload/store.hpp"

#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/utsname.h>

#include <cerrno>

#include "journal/layout.hpp"
#include "journal/liveness.hpp"
#include "preload/clock.hpp"
#include "preload/filter.hpp"
#include "preload/gate.hpp"
#include "preload/pages.hpp"
#include "preload/surroundings.hpp"
#include "preload/variables.hpp"

namespace trace_run::preload {
namespace {

using journal::LiveHeader;
namespace layout = journal::layout;

// Shared mappings are slow or not coherent on the others, or were never tried.
bool is_local_file_system(const char* path) {
    static constexpr std::array<std::uint32_t, 10> local{
        0xef53,      // ext2 to ext4
        0x58465342,  // XFS
        0x9123683e,  // Btrfs
        0x01021994,  // tmpfs
        0x858458f6,  // ramfs
        0x794c7630,  // overlayfs
        0x2fc12fc1,  // ZFS
        0xf2f52010,  // F2FS
        0xca451a4e,  // bcachefs
        0x3153464a,  // JFS
    };
    struct statfs status {};
    return sys::call(SYS_statfs, path, &status) != 0 ||
           std::count(local.begin(), local.end(), static_cast<std::uint32_t>(status.f_type)) != 0;
}

std::uint64_t inode_of(const char* path) {
    struct stat status {};
    sys::call(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return status.st_ino;
}

long reserve_in(const sys::File& file, std::uint64_t offset, std::size_t size) {
    if (!file) return file.descriptor();
    if (offset + size > journal::file_size_limit()) return -EFBIG;
    long result = -EINTR;
    while (result == -EINTR) result = sys::call(SYS_fallocate, file.descriptor(), 0, offset, size);
    if (result != -EOPNOTSUPP) return result;
    // Rewriting one byte of each page does the same, and keeps what is there.
    constexpr std::size_t page = 4096;
    for (std::uint64_t end = offset + size; end > offset; end -= std::min(page, end - offset)) {
        char byte = 0;
        sys::call(SYS_pread64, file.descriptor(), &byte, 1, end - 1);
        result = sys::call(SYS_pwrite64, file.descriptor(), &byte, 1, end - 1);
        if (result < 0) return result;
    }
    return 0;
}

// trace-run has made these folders, unless the library was preloaded by hand.
long make_journal_folder(std::string_view output) {
    static constinit journal::Path path;
    path.clear() << output << "/" << layout::journal;
    if (inode_of(path.c_str()) != 0) return 0;
    if (inode_of((path.clear() << output << "/" << layout::profile).c_str()) != 0) return -EEXIST;
    // Under trace-run, a missing folder was deleted or is not shared with this node.
    if (journal::find_variable(own_variables(), journal::start_variable) != nullptr) return -ENOENT;
    sys::call(SYS_mkdirat, AT_FDCWD, (path.clear() << output).c_str(), 0777);
    const long result =
        sys::call(SYS_mkdirat, AT_FDCWD, (path << "/" << layout::journal).c_str(), 0777);
    return result == -EEXIST ? 0 : result;
}

}  // namespace

journal::FixedText<72> host_name() {
    utsname names{};
    sys::call(SYS_uname, &names);
    journal::FixedText<72> name;
    name << names.nodename;
    return name;
}

void Store::choose_paths(const journal::Settings& settings, std::string_view name) {
    log_path_.clear() << settings.output;
    in_scratch_ = !settings.scratch.empty() || !is_local_file_system(log_path_.c_str());
    log_path_ << "/" << layout::journal << "/" << name;
    if (in_scratch_) {
        const std::string_view usual = inode_of("/dev/shm") != 0 ? "/dev/shm" : "/tmp";
        live_path_.clear() << (settings.scratch.empty() ? usual : settings.scratch) << "/trace-run-"
                           << name;
    } else {
        live_path_.clear() << log_path_.view();
    }
    log_path_ << layout::log_suffix;
    live_path_ << layout::live_suffix;
}

Store::Opened Store::open(const Exclusive& section, const journal::Settings& settings,
                          bool may_create, long& error) {
    Opened opened = Opened::failed;
    aside(section, [&] {
        // The name is the same after an exec, and differs for any other process.
        const std::uint64_t birth = journal::birth_of(0).value_or(0);
        const std::uint64_t mark = spread(birth ^ (inode_of("/proc/self/ns/pid") << 32), 29);
        journal::FixedText<128> name;
        name << host_name().view() << "-" << gate.pid << "-" << mark;
        std::replace(name.data(), name.data() + name.view().size(), '/', '_');
        choose_paths(settings, name.view());
        if (continue_journal()) {
            opened = Opened::continued;
        } else if (may_create) {
            error = log_path_.full() || live_path_.full() ? -ENAMETOOLONG
                                                          : make_journal_folder(settings.output);
            if (error == 0) error = create_journal(settings, birth);
            if (error == 0) opened = Opened::created;
        }
    });
    return opened;
}

bool Store::continue_journal() {
    const sys::File live(live_path(), O_RDWR | O_NOFOLLOW);
    struct stat status {};
    if (!live || sys::call(SYS_fstat, live.descriptor(), &status) != 0 ||
        status.st_uid != sys::call(SYS_geteuid) ||
        static_cast<std::size_t>(status.st_size) < sizeof(LiveHeader)) {
        return false;
    }
    journal::take_lock(live.descriptor(), journal::process_lock_byte);
    header_ = static_cast<LiveHeader*>(map_pages(sizeof(LiveHeader), live.descriptor()));
    if (is_open() && header_->file.version == journal::format_version) return true;
    header_ = nullptr;
    return false;
}

long Store::create_journal(const journal::Settings& settings, std::uint64_t birth) {
    // The log comes last: it is what makes the journal visible, and then it is complete.
    {
        const sys::File live(live_path(), O_RDWR | O_CREAT | O_EXCL | O_NOFOLLOW, 0600);
        if (!live) return live.descriptor();
        long error = reserve_in(live, 0, sizeof(LiveHeader));
        if (error == 0) {
            journal::take_lock(live.descriptor(), journal::process_lock_byte);
            header_ = static_cast<LiveHeader*>(map_pages(sizeof(LiveHeader), live.descriptor()));
            if (header_ == nullptr) error = -ENOMEM;
        }
        if (error != 0) {
            remove_live_file();
            return error;
        }
    }
    header_->file = {};
    header_->process.first_clock = header_->process.last_clock = read_clocks();
    define(journal::definition::Identity{
        host_name().view(), journal::boot_id().view(),
        in_scratch_ ? live_path_.view() : std::string_view(), gate.pid,
        static_cast<std::uint32_t>(sys::call(SYS_getppid)), birth, gate.use_counter,
        inode_of("/proc/self/ns/time"), wall_minus_monotonic_ns(), settings.mode, settings.apis,
        settings.delay_ns != 0 || settings.duration_ns != 0 || settings.start_paused,
        call_filter().drops_communication()});
    long error =
        std::min(0L, sys::File(log_path(), O_WRONLY | O_CREAT | O_EXCL, 0666).descriptor());
    if (error != 0) {
        remove_live_file();
        disown();
        return error;
    }
    journal::Appender appender(log_path(), header_->log_bytes);
    if (!appender.write(journal::bytes_of(journal::FileHeader{})) ||
        !append_definitions(appender)) {
        discard();
    }
    return appender.error();
}

void Store::disown() {
    if (header_ != nullptr) {
        disown_pages(header_, sizeof(LiveHeader));
        header_->closed = 1;
    }
}

void Store::discard() {
    sys::call(SYS_unlinkat, AT_FDCWD, log_path(), 0);
    remove_live_file();
    disown();
}

void Store::remove_live_file() { sys::call(SYS_unlinkat, AT_FDCWD, live_path(), 0); }

std::byte* Store::definition_room(const Exclusive& section, std::size_t size) {
    const auto fits = [&] {
        return header_->definition_bytes + size <= journal::definitions_capacity;
    };
    if (!is_open()) return nullptr;
    if (!fits()) append(section, [](journal::Appender&) {});
    return fits() ? &header_->definitions[header_->definition_bytes] : nullptr;
}

void Store::commit_definitions(const std::byte* end) {
    std::atomic_ref(header_->definition_bytes)
        .store(static_cast<std::uint32_t>(end - header_->definitions.data()),
               std::memory_order_release);
}

bool Store::append_definitions(journal::Appender& appender) {
    header_->process.last_clock = read_clocks();
    if (header_->definition_bytes == 0) return true;
    if (!appender(journal::BlockKind::records, 0, header_->definitions_number,
                  {header_->definitions.data(), header_->definition_bytes})) {
        return false;
    }
    header_->definition_bytes = 0;
    fence();
    ++header_->definitions_number;
    return true;
}

journal::Slot* Store::map_slot(const Exclusive& section, std::uint32_t index) {
    void* slot = nullptr;
    aside(section, [&] {
        const sys::File live(live_path(), O_RDWR | O_NOFOLLOW);
        if (!live) return;
        slot = map_pages(journal::slot_stride, live.descriptor(), journal::slot_offset(index));
        // Read-ahead would fill the page cache with the holes of the file.
        sys::call(SYS_madvise, slot, slot != nullptr ? journal::slot_stride : 0, MADV_RANDOM);
    });
    return static_cast<journal::Slot*>(slot);
}

long Store::reserve(const Exclusive& section, std::uint32_t slot, std::size_t offset,
                    std::size_t size) {
    long error = 0;
    aside(section, [&] {
        // A fault allocates whole pages, so whole pages are reserved.
        const std::size_t page = arch::max_page_size;
        const std::size_t first = offset / page * page;
        error = reserve_in(sys::File(live_path(), O_RDWR | O_NOFOLLOW),
                           journal::slot_offset(slot) + first,
                           (offset + size + page - 1) / page * page - first);
    });
    return error;
}

}  // namespace trace_run::preload
