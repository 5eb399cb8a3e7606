// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/block.h>
#include <gnuradio/rffi/front_end.h>

namespace gr::rffi {

//! On a file's first sample; the value is the pair (file index, sample within the file).
inline constexpr const char* file_start_key = "rffi_file_start";
//! On a file's last sample.
inline constexpr const char* file_end_key = "rffi_file_end";

/*!
 * \brief Finds bursts in a complex stream and cuts them into windows.
 *
 * With a `finder_rate` in its settings it is the Burst Finder, which looks in time and
 * frequency, and gives each burst at its own centre. Otherwise it watches the whole
 * band's power.
 *
 * Output 0 carries the windows, and output 1 one window_record for each. No tags are
 * passed on: the records hold the place, time and frequency of every burst.
 *
 * An rx_time, rx_rate or rx_freq tag marks a gap or a retune, and closes the open burst,
 * unless its rx_time shows that no sample was lost and nothing else has changed. So do
 * the two file tags, the end of the stream, and a message on the `cmd` port. Send that
 * port the commands that you send to the radio, since some sources retune without a
 * tag. A command's `freq` entry, in Hz, becomes the frequency of later bursts.
 * Those that follow a retune closely are marked, as the radio may not have settled.
 *
 * A \p live windower never holds its source back: it sheds each burst for which its
 * outputs have no room. The `health` port sends health() once a second, and at the end.
 */
class RFFI_API burst_windower : virtual public gr::block
{
public:
    using sptr = std::shared_ptr<burst_windower>;

    //! \throws std::invalid_argument if a setting is out of range
    static sptr make(const front_end_settings& settings, bool live = false);

    //! A dictionary of the stream's tuning, throughput, clipping, overflows and bursts.
    virtual pmt::pmt_t health() const = 0;
};

} // namespace gr::rffi
