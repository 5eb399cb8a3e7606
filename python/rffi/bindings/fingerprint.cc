// SPDX-License-Identifier: GPL-3.0-or-later
// The default method's work on samples. A batch of bursts is its windows, end to end, and
// the rows at which each burst starts and ends.

#include "array.h"

#include <gnuradio/rffi/cyclic_prefix.h>
#include <gnuradio/rffi/distances.h>
#include <gnuradio/rffi/modulation.h>
#include <gnuradio/rffi/window_statistics.h>

#include <pybind11/complex.h>
#include <pybind11/stl.h>

#include <cmath>

namespace py = pybind11;
using namespace gr::rffi;
using namespace pybind11::literals;

namespace {

struct batch {
    batch(const array<gr_complex>& windows,
          const array<int64_t>& starts,
          const array<int64_t>& ends)
        : samples(windows.data()), length(windows.shape(1)), count(starts.size()),
          starts(starts.data()), ends(ends.data())
    {
        for (py::ssize_t n = 0; n < count; n++)
            if (starts.at(n) < 0 || starts.at(n) >= ends.at(n) ||
                ends.at(n) > windows.shape(0))
                throw std::invalid_argument("a burst does not lie among the windows");
    }

    const gr_complex* first(size_t burst) const
    {
        return samples + starts[burst] * length;
    }
    size_t windows(size_t burst) const { return ends[burst] - starts[burst]; }

    const gr_complex* samples;
    const py::ssize_t length, count;
    const int64_t *starts, *ends;
};

//! One result for each burst, which \p measure makes of its samples without the GIL.
template <typename Measure>
auto for_each_burst(const batch& bursts, Measure measure)
{
    py::array_t<decltype(measure(0, nullptr, 0))> found(bursts.count);
    auto* rows = found.mutable_data();
    {
        const py::gil_scoped_release unlocked;
        for (py::ssize_t n = 0; n < bursts.count; n++)
            rows[n] = measure(n, bursts.first(n), bursts.windows(n) * bursts.length);
    }
    return found;
}

py::array_t<modulation> measure_modulations(const array<gr_complex>& windows,
                                            const array<int64_t>& starts,
                                            const array<int64_t>& ends,
                                            const array<double>& clipping,
                                            const array<double>& passbands)
{
    if (clipping.size() != starts.size() || passbands.size() != starts.size())
        throw std::invalid_argument("each burst needs its clipping and its passband");
    return for_each_burst({ windows, starts, ends },
                          [&](size_t n, const gr_complex* x, size_t count) {
                              return measure_modulation(
                                  x, count, { clipping.data()[n], passbands.data()[n] });
                          });
}

py::tuple measure_statistics(const array<gr_complex>& windows,
                             const array<int64_t>& starts,
                             const array<int64_t>& ends,
                             int exponent,
                             const std::vector<int>& lags)
{
    const batch bursts(windows, starts, ends);
    // Planning reads and writes FFTW's wisdom file, so each thread keeps its plan.
    thread_local std::unique_ptr<window_statistics> kept;
    if (!kept || kept->window_length() != bursts.length)
        kept = std::make_unique<window_statistics>(bursts.length);

    const py::ssize_t width = kept->plain_lags() + lags.size();
    const py::ssize_t moment_count = window_statistics::envelope_moments;
    py::array_t<gr_complex> correlations({ bursts.count, width });
    py::array_t<float> moments({ bursts.count, moment_count });
    gr_complex* correlation_rows = correlations.mutable_data();
    float* moment_rows = moments.mutable_data();
    {
        const py::gil_scoped_release unlocked;
        for (py::ssize_t n = 0; n < bursts.count; n++)
            kept->measure(bursts.first(n),
                          bursts.windows(n),
                          exponent,
                          lags,
                          correlation_rows + n * width,
                          moment_rows + n * moment_count);
    }
    return py::make_tuple(correlations, moments);
}

py::array_t<gr_complex> prefix_correlations(const array<gr_complex>& windows,
                                            const array<int64_t>& starts,
                                            const array<int64_t>& ends,
                                            int lag,
                                            int period)
{
    return for_each_burst({ windows, starts, ends },
                          [&](size_t, const gr_complex* x, size_t count) {
                              return prefix_correlation(x, count, lag, period);
                          });
}

// The bursts' arrays are (bursts, traits), and the devices' (traits, devices). A trait
// that a burst lacks adds nothing.
py::array_t<double> squared_distances(const array<double>& values,
                                      const array<double>& errors,
                                      const array<double>& periods,
                                      const array<double>& means,
                                      const array<double>& variances,
                                      const array<double>& weights)
{
    const py::ssize_t count = values.shape(0), devices = means.shape(1);
    if (variances.shape(1) != devices || weights.shape(1) != devices)
        throw std::invalid_argument("the devices' arrays differ in shape");
    py::array_t<double> squares({ count, devices });
    std::fill_n(squares.mutable_data(), squares.size(), 0);
    for (py::ssize_t n = 0; n < count; n++)
        for (py::ssize_t t = 0; t < values.shape(1); t++)
            if (!std::isnan(values.at(n, t)))
                add_squared_deviations(values.at(n, t),
                                       errors.at(n, t),
                                       periods.at(t),
                                       means.data(t, 0),
                                       variances.data(t, 0),
                                       weights.data(t, 0),
                                       devices,
                                       squares.mutable_data(n, 0));
    return squares;
}

} // namespace

void bind_fingerprint(py::module& m)
{
    PYBIND11_NUMPY_DTYPE(estimate, value, error);
    PYBIND11_NUMPY_DTYPE(modulation,
                         family,
                         packets,
                         is_bare_carrier,
                         clipping,
                         kurtosis,
                         chirp_rate,
                         carrier,
                         symbol_rate,
                         deviation,
                         turn_on,
                         pulse_width,
                         edge_time,
                         pulse_chirp,
                         leakage_i,
                         leakage_q,
                         leakage,
                         image,
                         image_cos,
                         image_sin);
    m.attr("STRETCH") = window_statistics::stretch;
    m.attr("MOST_CLIPPING") = most_clipping;
    m.def("measure_modulations",
          &measure_modulations,
          "windows"_a,
          "starts"_a,
          "ends"_a,
          "clipping"_a,
          "passbands"_a);
    m.def("measure_statistics",
          &measure_statistics,
          "windows"_a,
          "starts"_a,
          "ends"_a,
          "exponent"_a,
          "lags"_a);
    m.def("prefix_correlations",
          &prefix_correlations,
          "windows"_a,
          "starts"_a,
          "ends"_a,
          "lag"_a,
          "period"_a);
    m.def("squared_distances",
          &squared_distances,
          "values"_a,
          "errors"_a,
          "periods"_a,
          "means"_a,
          "variances"_a,
          "weights"_a);
}
