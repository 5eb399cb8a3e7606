// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>
#include <gnuradio/rffi/api.h>
#include <gnuradio/rffi/window_record.h>

#include <cstddef>
#include <limits>
#include <memory>

namespace gr::rffi {

enum class segment_mode {
    bursts,    //!< judge what stands out of the noise floor
    continuous //!< judge everything
};

struct front_end_settings {
    double sample_rate = 0;  //!< samples a second
    int window_length = 128; //!< samples
    int hop = 128;           //!< samples from one window's start to the next
    int max_windows = 2048;  //!< a longer burst is split after this many windows
    segment_mode segment = segment_mode::bursts;

    //! \throws std::invalid_argument if a setting is out of range
    RFFI_API const front_end_settings& checked() const;
};

//! What is known of the first sample of a stretch of unbroken samples.
struct stream_position {
    uint64_t sample = 0;
    int32_t recording = -1;
    uint64_t time_seconds = 0;
    double time_fraction = std::numeric_limits<double>::quiet_NaN();
    double frequency = std::numeric_limits<double>::quiet_NaN();
    double sample_rate = 0;

    //! The position that many samples later.
    RFFI_API stream_position after(uint64_t samples) const;
};

/*!
 * \brief Samples in, windows without the receiver's DC out: all that the Burst Windower
 * does, without the scheduler.
 *
 * Call begin(), push() any number of times, and end(); then begin() again after a gap, a
 * retune or the end of a file. pull() can be called at any time. The windows depend on
 * the samples alone, not on how the calls divide them.
 */
class RFFI_API front_end
{
public:
    //! \throws std::invalid_argument if a setting is out of range
    explicit front_end(const front_end_settings& settings);
    ~front_end();

    void begin(const stream_position& position);
    void push(const gr_complex* samples, size_t count);

    /*!
     * Close the stretch, and the burst that is open in it. If the stretch was a
     * \p whole_file and too short to show a floor, it is one ready-cut burst.
     */
    void end(bool whole_file);

    size_t windows_ready() const;

    //! Move up to \p count windows and their records out, and return how many.
    size_t pull(gr_complex* windows, window_record* records, size_t count);

    //! How many bursts were shorter than a window, and so gave none.
    uint64_t short_bursts() const;

    const front_end_settings& settings() const;

private:
    struct state;
    std::unique_ptr<state> d_state;
};

} // namespace gr::rffi
