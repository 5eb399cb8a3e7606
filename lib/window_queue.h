// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "occupied_band.h"
#include "sample_buffer.h"

#include <gnuradio/rffi/front_end.h>

#include <cmath>
#include <deque>

namespace gr::rffi {

//! A span of the sample buffer, with the DC and the floor (or NaN) that lie under it.
struct burst {
    uint64_t start;
    uint64_t end;
    gr_complex dc;
    float floor_power;
};

//! A burst that brings its own samples. Frequencies are in cycles per stream sample.
struct isolated_burst {
    std::vector<gr_complex> samples;
    uint64_t start;        //!< in the stream's samples, since the origin
    double decimation = 1; //!< the stream's samples for each of these
    double shift = 0;      //!< from the stream's centre to theirs
    std::optional<band_edges> band;
    gr_complex dc = 0;
    float floor_power = NAN; //!< in the whole width of their rate
    float passband = 1;      //!< the share of that width which is open
    float clipping = 0;
};

//! Splits bursts into pieces of one verdict each, and hands out their windows.
class window_queue
{
public:
    window_queue(const front_end_settings& settings,
                 const sample_buffer& buffer,
                 front_end_counts& counts);

    //! Later bursts are placed by this: the buffer's sample \p index lies at \p position.
    void
    set_origin(uint64_t index, const stream_position& position, const conversion& plan);
    void set_room(size_t windows) { d_room = windows; }

    //! Queue the full pieces of a burst that goes on, and return where the rest starts.
    uint64_t add_unfinished(const burst& so_far);
    void add_finished(const burst& whole);
    void add_isolated(isolated_burst&& whole);
    void count_too_short() { d_counts.too_short++; }

    //! How long a burst must be for add_unfinished() to take a piece of it.
    uint64_t split_length() const { return d_piece_length + d_window_length; }

    size_t pull(gr_complex* windows, window_record* records, size_t count);
    size_t size() const { return d_windows; }
    uint64_t needed_from() const;

private:
    struct piece {
        uint64_t next_window;
        gr_complex dc;
        window_record record;
        std::shared_ptr<const isolated_burst> own; //!< else it lies in the buffer
    };
    using source = std::shared_ptr<const isolated_burst>;

    uint64_t add_full_pieces(const burst& span, const source& own);
    void add_all_pieces(const burst& span, const source& own);
    void add_piece(const burst& span, size_t windows, const source& own);
    const gr_complex* samples_at(uint64_t index, const source& own) const
    {
        return own ? own->samples.data() + index : d_buffer.at(index);
    }

    const uint64_t d_window_length, d_hop, d_piece_length;
    const sample_buffer& d_buffer;
    front_end_counts& d_counts;
    uint64_t d_origin_index = 0;
    stream_position d_origin;
    conversion d_plan;
    std::deque<piece> d_pieces;
    size_t d_windows = 0;
    size_t d_room = SIZE_MAX;
};

} // namespace gr::rffi
