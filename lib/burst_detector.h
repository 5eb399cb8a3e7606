// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "noise_floor.h"
#include "segmenter.h"

#include <optional>

namespace gr::rffi {

/*!
 * Finds what stands out of the noise floor.
 *
 * Samples are read in short cells, on a grid that starts with the stretch. A step in the
 * floor looks like the start of a burst, so a burst is held back until its own samples
 * show whether it was one; if not, they are read again against the new floor.
 */
class burst_detector : public segmenter
{
public:
    burst_detector(const sample_buffer& buffer, window_queue& queue, double sample_rate);

    void advance() override;
    void finish(bool whole_file) override;
    uint64_t needed_from() const override;

private:
    struct open_burst {
        uint64_t opened;
        uint64_t start; //!< of the part that is not yet queued
        uint64_t end;   //!< of the last loud cell
        uint64_t next_review;
        bool keyed = false;
    };

    void read_cells();
    void read_cell();
    void wait_out_gap();
    void review_long_burst();
    void close_burst();
    burst after_frames(burst frames);
    std::optional<float> pulse_of_noise(const burst& found) const;
    bool restart_if_floor_rose(bool long_burst);
    std::optional<floor_survey> survey_burst() const;
    uint64_t earliest_start() const;
    uint64_t find_edge(uint64_t outside, uint64_t inside, gr_complex dc) const;
    burst span(uint64_t start, uint64_t end) const;

    const sample_buffer& d_buffer;
    window_queue& d_queue;
    const uint64_t d_first, d_keyed_gap, d_longest_burst;

    bool d_surveyed = false;
    noise_floor d_floor;
    uint64_t d_cursor;        //!< the next cell
    uint64_t d_earliest;      //!< no new burst starts before this
    uint64_t d_reread_to = 0; //!< samples before this are being read a second time
    float d_previous_power = 0;
    float d_peak_power = 0;      //!< of the latest burst
    uint64_t d_swings_until = 0; //!< the DC may be swinging after that
    bool d_loud = false;
    std::optional<open_burst> d_burst;
};

} // namespace gr::rffi
