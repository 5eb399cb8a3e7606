id: rffi_burst_windower
label: RFFI Burst Windower
category: '[RFFI]'
flags: [python]

parameters:
- id: sample_rate
  label: Sample Rate
  dtype: real
  default: samp_rate
- id: live
  label: Source
  dtype: enum
  default: 'False'
  options: ['False', 'True']
  option_labels: [File (drop nothing), Live radio (never stall)]
- id: frequency
  label: Frequency (0 as tagged)
  dtype: real
  default: '0'
  hide: part
- id: segment
  label: Segment
  dtype: enum
  default: "'bursts'"
  options: ["'bursts'", "'continuous'"]
  option_labels: [Bursts, Continuous]
- id: window_length
  label: Window Length
  dtype: int
  default: '128'
- id: hop
  label: Hop (0 a window)
  dtype: int
  default: '0'
  hide: part
- id: max_windows
  label: Max Windows (0 default)
  dtype: int
  default: '0'
  hide: part

inputs:
- {domain: stream, dtype: complex}
- {domain: message, id: cmd, optional: true}

outputs:
- label: windows
  domain: stream
  dtype: complex
  vlen: ${ window_length }
- {label: records, domain: stream, dtype: byte, vlen: 88}
- {domain: message, id: health, optional: true}

asserts:
- ${ sample_rate > 0 }
- ${ 16 <= window_length <= 4096 }
- ${ frequency >= 0 }
- ${ 0 <= hop <= 8192 }
- ${ max_windows >= 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.burst_windower(${sample_rate}, window_length=${window_length}, hop=${hop} or None,
    segment=${segment}, max_windows=${max_windows} or None, frequency=${frequency} or None,
    live=${live})

documentation: |-
  Finds bursts over the noise floor, removes the receiver's DC, and cuts them into windows. There is no level to set.

  Continuous takes every sample, for a signal that never pauses. A burst is split after Max Windows: by default 262,144 samples, or 8,192 when continuous.

  Each window has a record with its burst's place, time and level. Connect both outputs to an RFFI Classifier.

  With a live radio, bursts that the classifier has no time for are shed. `health` counts them, with overflows and clipping, once a second.

  Connect `cmd` to whatever retunes the radio by message, so that no burst spans a retune.

file_format: 1
