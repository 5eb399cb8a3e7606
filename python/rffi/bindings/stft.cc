// SPDX-License-Identifier: GPL-3.0-or-later
#include "as_count.h"

#include <gnuradio/rffi/stft_framer.h>

#include <pybind11/complex.h>
#include <pybind11/numpy.h>

namespace py = pybind11;
using namespace gr::rffi;
using namespace pybind11::literals;

namespace {

stft_settings make_settings(const py::object& window_length,
                            const py::object& fft_length,
                            const py::object& hop)
{
    return stft_settings{ as_count("window_length", window_length),
                          as_count("fft_length", fft_length),
                          as_count("hop", hop) }
        .checked();
}

py::array_t<float>
transform(const stft_settings& settings,
          py::array_t<gr_complex, py::array::c_style | py::array::forcecast> windows)
{
    const int count = windows.size() / settings.window_length;
    py::array_t<float> frames({ count, settings.fft_length, settings.columns() });
    float* values = frames.mutable_data();
    {
        const py::gil_scoped_release unlocked;
        // Planning reads and writes FFTW's wisdom file, so each thread keeps its plan.
        thread_local std::unique_ptr<stft> kept;
        const auto key = [](const stft_settings& s) {
            return std::tie(s.window_length, s.fft_length, s.hop);
        };
        if (!kept || key(kept->settings()) != key(settings))
            kept = std::make_unique<stft>(settings);
        kept->transform(windows.data(), values, count);
    }
    return frames;
}

} // namespace

void bind_stft(py::module& m)
{
    py::class_<stft_settings>(m, "StftSettings")
        .def(py::init(&make_settings), "window_length"_a, "fft_length"_a, "hop"_a)
        .def("columns", &stft_settings::columns)
        .def("transform", &transform, "windows"_a);

    py::class_<stft_framer,
               gr::sync_block,
               gr::block,
               gr::basic_block,
               stft_framer::sptr>(m, "stft_framer")
        .def(py::init(&stft_framer::make), "settings"_a);
}
