// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <gnuradio/rffi/stft.h>
#include <gnuradio/sync_block.h>

namespace gr::rffi {

/*!
 * \brief Turns each window of a Burst Windower into one frame, as class stft describes.
 *
 * The windower's records go past this block, straight to the classifier.
 */
class RFFI_API stft_framer : virtual public gr::sync_block
{
public:
    using sptr = std::shared_ptr<stft_framer>;

    //! \throws std::invalid_argument if a setting is out of range
    static sptr make(const stft_settings& settings);
};

} // namespace gr::rffi
