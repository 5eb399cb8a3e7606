// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "../levels.h"
#include "peaks.h"
#include "spectrogram.h"

#include <array>

namespace gr::rffi {

//! Where a signal lies, and how its power went. It is all that other traces see of it.
struct outline {
    bin_range band;
    frame_range heard; //!< the slices from its first peak to its last
    float level;       //!< the most power in a frame
    float noise;       //!< the floor's power in its band

    bool is_clipped; //!< whether the receiver was, in a slice in which it was heard

    int64_t first_frame;
    std::vector<float> envelope; //!< each frame's power over the floor

    frame_range kept() const
    {
        return { first_frame, first_frame + int64_t(envelope.size()) };
    }
    float at(int64_t frame) const
    {
        const size_t place = frame - first_frame;
        return place < envelope.size() ? envelope[place] : 0;
    }
    //! As if only these frames had been heard.
    outline part(frame_range frames) const;
};

//! The bins about a signal, from which it is cut out in the end.
struct patch {
    bin_range bins;
    int64_t first_frame;
    std::vector<gr_complex> cells; //!< (frames, bins)
    std::vector<float> floor;      //!< for each bin
    float usual_floor;             //!< in a bin with no steady tone
    std::vector<rail> rails;       //!< of the stream's samples, for each slice

    frame_range frames() const
    {
        return { first_frame, first_frame + int64_t(cells.size()) / bins.width() };
    }
    gr_complex at(int64_t frame, int bin) const
    {
        return cells[(frame - first_frame) * bins.width() + bin - bins.low];
    }
    float floor_in(bin_range band) const;
    float power_in(int64_t frame, bin_range band) const;
    //! The mean power over the floor, for each bin of the band.
    std::vector<float> excess(frame_range frames, bin_range band) const;
};

//! Peaks that follow each other in one place: a burst, a part of one, or several.
struct trace {
    //! It keeps the slice before too, in which the burst may have begun.
    trace(int64_t slice, bin_range band, const bin_floor& floor, int bins);

    //! Take a peak of the latest slice.
    void hear(int64_t slice,
              peak found,
              const std::vector<float>& power,
              const bin_floor& floor);
    //! Keep the frames up to the end of the latest slice, which has the second \p rails.
    void record(int64_t slice,
                const spectrogram& frames,
                const bin_floor& floor,
                const std::array<rail, 2>& rails);
    void join(trace&& other);
    //! All before this frame has been cut, so the slices before its own are forgotten.
    void forget_before(int64_t frame);

    //! Whether it may be a plain carrier, between whose pulses there are long gaps.
    bool is_narrow() const;

    outline shape;
    patch around;
    int64_t unbroken_since; //!< the frame since which no gap has been seen in it
    int64_t cut_at = 0;     //!< what lies before this sample has been given out

private:
    void widen_to(bin_range bins);
    void find_band();

    bin_range d_reach;
    std::vector<float> d_energy; //!< of its peaks, for each bin in that reach
};

//! The largest share of the sum that five neighbouring values have.
float concentration(const std::vector<float>& spectrum);
//! That of a keyed carrier is at least this.
inline constexpr float carrier_concentration = 0.75f;

} // namespace gr::rffi
