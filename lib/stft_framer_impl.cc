// SPDX-License-Identifier: GPL-3.0-or-later
#include <gnuradio/io_signature.h>
#include <gnuradio/rffi/stft_framer.h>

namespace gr::rffi {
namespace {

// The default buffer would give the classifier only a frame or two a call.
constexpr int output_buffer_values = 1 << 20;

class stft_framer_impl : public stft_framer
{
public:
    explicit stft_framer_impl(const stft_settings& settings)
        : gr::sync_block(
              "stft_framer",
              io_signature::make(1, 1, sizeof(gr_complex) * settings.window_length),
              io_signature::make(1, 1, sizeof(float) * settings.frame_size())),
          d_stft(settings)
    {
        set_min_output_buffer(0, output_buffer_values / settings.frame_size());
    }

    int work(int noutput_items,
             gr_vector_const_void_star& input_items,
             gr_vector_void_star& output_items) override
    {
        d_stft.transform(static_cast<const gr_complex*>(input_items[0]),
                         static_cast<float*>(output_items[0]),
                         noutput_items);
        return noutput_items;
    }

private:
    stft d_stft;
};

} // namespace

stft_framer::sptr stft_framer::make(const stft_settings& settings)
{
    return gnuradio::make_block_sptr<stft_framer_impl>(settings.checked());
}

} // namespace gr::rffi
