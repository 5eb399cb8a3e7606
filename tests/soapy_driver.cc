// SPDX-License-Identifier: GPL-3.0-or-later
// A SoapySDR driver for tests and benchmarks: it plays a cf32 file in a loop, in real
// time.
//
// Its settings come as device arguments or, for flowgraphs that give none, in the
// variable RFFI_TEST_RADIO. Places and lengths are in samples, counted with those that
// are lost.
//   file, rate, centre    what is on the air
//   serials               the radios to list, joined by +
//   clock                 if set, it stamps samples with the host's monotonic clock
//   overflow_every, lose  injected overflows
//   retune_at, retune_to  an injected retune
//   buffer                how far a reader may fall behind before it really overflows
//   stop_at               where it falls silent

#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <thread>

namespace {

using sample = std::complex<float>;
using steady = std::chrono::steady_clock;
using SoapySDR::Kwargs;
using SoapySDR::Stream;

Kwargs with_environment(Kwargs args)
{
    if (const char* text = std::getenv("RFFI_TEST_RADIO"))
        args.merge(SoapySDR::KwargsFromString(text));
    return args;
}

class test_radio : public SoapySDR::Device
{
public:
    explicit test_radio(const Kwargs& args) : d_args(with_environment(args))
    {
        d_air.resize(std::filesystem::file_size(d_args.at("file")) / sizeof(sample));
        std::ifstream(d_args.at("file"), std::ios::binary)
            .read(reinterpret_cast<char*>(d_air.data()), d_air.size() * sizeof(sample));
    }

    size_t getNumChannels(int direction) const override
    {
        return direction == SOAPY_SDR_RX;
    }
    bool hasHardwareTime(const std::string&) const override
    {
        return d_args.count("clock");
    }

    std::vector<std::string> listAntennas(int, size_t) const override
    {
        return { "A", "B" };
    }
    void setAntenna(int, size_t, const std::string& name) override { d_antenna = name; }
    std::string getAntenna(int, size_t) const override { return d_antenna; }

    bool hasGainMode(int, size_t) const override { return true; }
    void setGainMode(int, size_t, bool automatic) override { d_automatic = automatic; }
    std::vector<std::string> listGains(int, size_t) const override { return { "TUNER" }; }
    SoapySDR::Range getGainRange(int, size_t, const std::string&) const override
    {
        return { 0, 40 };
    }
    void setGain(int, size_t, const std::string&, double gain) override { d_gain = gain; }
    double getGain(int, size_t, const std::string&) const override { return d_gain; }

    void setFrequency(int, size_t, double frequency, const Kwargs&) override
    {
        d_frequency = std::min(frequency, 6e9);
    }
    double getFrequency(int, size_t) const override { return d_frequency; }
    SoapySDR::RangeList getSampleRateRange(int, size_t) const override
    {
        return { { d_rate, d_rate } };
    }
    double getSampleRate(int, size_t) const override { return d_rate; }

    Stream* setupStream(int,
                        const std::string&,
                        const std::vector<size_t>&,
                        const Kwargs&) override
    {
        return reinterpret_cast<Stream*>(this);
    }
    SoapySDR::ArgInfoList getStreamArgsInfo(int, size_t) const override
    {
        SoapySDR::ArgInfo ignored; // Newer RTL-SDR blocks always pass it.
        ignored.key = "bufflen";
        return { ignored };
    }
    size_t getStreamMTU(Stream*) const override
    {
        return std::max(d_rate / 2000, 1024.0);
    }

    int activateStream(Stream*, int, long long, size_t) override
    {
        const auto amplified = [gain = float(std::pow(10, (d_gain - 20) / 20))](float x) {
            return std::clamp(gain * x, -1.0f, 1.0f);
        };
        for (sample& x : d_air)
            x = { amplified(x.real()), amplified(x.imag()) };
        d_start = steady::now();
        std::cerr << "test radio: antenna=" << d_antenna << " gain=" << d_gain
                  << " automatic=" << d_automatic
                  << " start_ns=" << d_start.time_since_epoch().count() << std::endl;
        return 0;
    }

    int readStream(Stream*,
                   void* const* buffers,
                   size_t most,
                   int& flags,
                   long long& time_ns,
                   long) override
    {
        if (d_place >= d_stop_at) {
            std::this_thread::sleep_for(std::chrono::milliseconds(50));
            return SOAPY_SDR_TIMEOUT;
        }
        if (has_broken())
            return SOAPY_SDR_OVERFLOW; // the only way to make gr-soapy tag the stream

        const size_t count = std::min({ double(most),
                                        d_overflow_at - d_place,
                                        d_retune_at - d_place,
                                        d_stop_at - d_place });
        receive(static_cast<sample*>(buffers[0]), count);
        flags = SOAPY_SDR_HAS_TIME;
        time_ns = time_of(d_place).time_since_epoch().count();
        d_place += count;
        std::this_thread::sleep_until(time_of(d_place));
        return count;
    }

private:
    double number(const std::string& key) const
    {
        return d_args.count(key) ? std::stod(d_args.at(key)) : INFINITY;
    }

    steady::time_point time_of(double place) const
    {
        return d_start + std::chrono::nanoseconds(std::llround(place / d_rate * 1e9));
    }

    bool has_broken()
    {
        const double now =
            std::chrono::duration<double>(steady::now() - d_start).count() * d_rate;
        if (d_place >= d_retune_at) {
            d_frequency = number("retune_to");
            d_retune_at = INFINITY;
        } else if (d_place >= d_overflow_at) {
            d_place += number("lose");
            d_overflow_at += number("overflow_every");
        } else if (now - d_place > d_buffer) {
            d_place = now;
        } else {
            return false;
        }
        return true;
    }

    void receive(sample* out, size_t count) const
    {
        for (size_t done = 0; done < count;) {
            const size_t first = (d_place + done) % d_air.size();
            const size_t some = std::min(count - done, d_air.size() - first);
            std::copy_n(d_air.data() + first, some, out + done);
            done += some;
        }
        const double offset = (d_centre - d_frequency) / d_rate;
        for (size_t n = 0; offset != 0 && n < count; n++)
            out[n] *= std::polar<float>(std::abs(offset) < 0.5,
                                        2 * M_PI * std::fmod(offset * (d_place + n), 1));
    }

    const Kwargs d_args;
    const double d_rate = number("rate"), d_centre = number("centre"),
                 d_buffer = number("buffer"), d_stop_at = number("stop_at");
    double d_overflow_at = number("overflow_every"), d_retune_at = number("retune_at");
    std::vector<sample> d_air;
    std::string d_antenna = "A";
    bool d_automatic = true;
    double d_gain = 0, d_frequency = 100e6;
    steady::time_point d_start;
    uint64_t d_place = 0;
};

SoapySDR::KwargsList find(const Kwargs& given)
{
    Kwargs args = with_environment(given);
    SoapySDR::KwargsList found;
    std::istringstream serials(args.count("serials") ? args["serials"] : "1");
    for (std::string serial; args.count("file") && std::getline(serials, serial, '+');)
        if (!args.count("serial") || args["serial"] == serial)
            found.push_back({ { "serial", serial } });
    return found;
}

SoapySDR::Device* make(const Kwargs& args) { return new test_radio(args); }

// Under this name, so that the RTL-SDR examples run as they are.
const SoapySDR::Registry registry("rtlsdr", find, make, SOAPY_SDR_ABI_VERSION);

} // namespace
