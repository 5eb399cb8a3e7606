// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "../segmenter.h"
#include "trace_keeper.h"

namespace gr::rffi {

/*!
 * Finds bursts in time and frequency, and queues each with its neighbours shut out.
 *
 * The peaks of each slice of a spectrogram join traces, which are cut into bursts when
 * they have ended. So bursts are queued in about the order of their ends.
 */
class burst_finder : public segmenter
{
public:
    //! Bursts are queued at \p rate, of which the stream has \p decimation times as much.
    burst_finder(const sample_buffer& buffer,
                 window_queue& queue,
                 double rate,
                 double decimation);

    void advance() override;
    void finish(bool whole_file) override;
    uint64_t needed_from() const override;

private:
    int64_t received() const { return d_buffer.end() - d_first; }
    const gr_complex* samples_of(int64_t slice);
    void survey(int64_t slices);
    void read_slice();
    void end_traces(bool all);
    rail rail_of(const gr_complex* samples, int64_t count) const;
    void queue_whole(int64_t start, int64_t end);

    const sample_buffer& d_buffer;
    window_queue& d_queue;
    const uint64_t d_first;
    spectrogram d_frames;
    trace_keeper d_traces;
    const int64_t d_survey_slices;

    std::optional<bin_floor> d_floor;
    gr_complex d_dc = 0;
    int64_t d_slice = 0; //!< the next
    bool d_was_damaged = false;
    float d_quantisation_power = 0;
    std::vector<gr_complex> d_padded;
    std::array<rail, 2> d_rails;
};

} // namespace gr::rffi
