// Converts one journal into a part, a little at a time.
#pragma once

#include "output/convert/journal_files.hpp"
#include "output/convert/stream.hpp"

namespace trace_run::output {

class Conversion {
public:
    // Without `foresight` it is a survey, which takes all but the events.
    Conversion(const JournalFiles& files, journal::Reader reader, Part& part,
               std::optional<Foresight> foresight);

    journal::Reader& reader() { return reader_; }

    // Some tens of microseconds of work. False if there is none until the reader is given more.
    bool step();

    // Reads to the end and closes what is open. False if the events turn out not to be sound, which
    // a survey of the whole journal would have foreseen.
    bool finish(bool is_running);

private:
    void read(const journal::Block& block);
    void read_process_state(journal::Bytes block);
    void mind_damage();
    void end_streams();
    Stream& stream(std::uint32_t number);

    const JournalFiles& files_;
    journal::Reader reader_;
    Part& part_;
    Dictionary dictionary_;
    bool writes_events_;
    Context context_;
    std::uint32_t first_thread_;
    std::map<std::uint32_t, Stream> streams_;
    // Of threads that ran until an end of which nothing tells the time.
    std::map<std::uint32_t, journal::ThreadState> last_states_;
    bool is_end_undated_ = false;
    Stream* reading_ = nullptr;
    journal::Decoder chunk_;
    std::uint32_t ending_stream_ = 0;
    bool is_running_ = false;
    bool has_ended_ = false;
};

// What a journal says, but for its events.
Summary survey(const JournalFiles& files, bool is_running);

Foresight foresee(const Summary& survey);

}  // namespace trace_run::output
