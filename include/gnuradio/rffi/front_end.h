// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/gr_complex.h>
#include <gnuradio/rffi/api.h>
#include <gnuradio/rffi/channel.h>
#include <gnuradio/rffi/window_record.h>

#include <cstddef>
#include <limits>
#include <memory>
#include <optional>

namespace gr::rffi {

enum class segment_mode {
    bursts,    //!< judge what stands out of the noise floor
    continuous //!< judge everything
};

//! What is known of the first sample of a stretch of unbroken samples.
struct stream_position {
    uint64_t sample = 0;
    int32_t recording = -1;
    uint64_t time_seconds = 0;
    double time_fraction = std::numeric_limits<double>::quiet_NaN();
    double frequency = std::numeric_limits<double>::quiet_NaN();
    double sample_rate = 0;
    uint64_t settled_from = 0; //!< samples before this may be from before a retune

    //! The position that many samples later.
    RFFI_API stream_position after(uint64_t samples) const;
};

struct front_end_settings {
    double sample_rate = 0;  //!< samples a second
    int window_length = 128; //!< samples
    int hop = 128;           //!< samples from one window's start to the next
    int max_windows = 2048;  //!< a longer burst is split after this many windows
    segment_mode segment = segment_mode::bursts;
    double frequency = std::numeric_limits<double>::quiet_NaN(); //!< until a tag gives it
    std::optional<channel> target; //!< shift and resample to this, where that can be done
    //! If set, bursts are found in time and frequency, and each is cut out at this rate.
    std::optional<double> finder_rate;

    bool uses_finder() const { return finder_rate && segment == segment_mode::bursts; }

    //! What is done to a stream that is tuned so. The finder shifts each burst by itself.
    RFFI_API conversion conversion_at(const stream_position& position) const;

    //! \throws std::invalid_argument if a setting is out of range
    RFFI_API const front_end_settings& checked() const;
};

//! Totals since the front end was made.
struct front_end_counts {
    uint64_t samples = 0;
    uint64_t clipped =
        0; //!< samples whose I or Q is at least 0.98 of full scale, which is 1
    uint64_t bursts = 0;    //!< of a window or more; each piece of a long one counts
    uint64_t shed = 0;      //!< those of the bursts for which there was no room
    uint64_t too_short = 0; //!< bursts shorter than a window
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

    //! Shed each burst that would make more than so many \p windows ready.
    void set_room(size_t windows);

    const front_end_counts& counts() const;

    const front_end_settings& settings() const;

private:
    struct state;
    std::unique_ptr<state> d_state;
};

} // namespace gr::rffi
