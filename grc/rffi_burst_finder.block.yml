id: rffi_burst_finder
label: RFFI Burst Finder
category: '[RFFI]'
flags: [python]

parameters:
- id: sample_rate
  label: Sample Rate
  dtype: real
  default: samp_rate
- id: finder_rate
  label: Finder Rate (0 default)
  dtype: real
  default: '0'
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
- id: window_length
  label: Window Length
  dtype: int
  default: '128'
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
- ${ 0 <= finder_rate <= sample_rate }
- ${ 16 <= window_length <= 4096 }
- ${ frequency >= 0 }
- ${ max_windows >= 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.burst_finder(${sample_rate}, finder_rate=${finder_rate} or None,
    window_length=${window_length}, max_windows=${max_windows} or None,
    frequency=${frequency} or None, live=${live})

documentation: |-
  Finds bursts in time and frequency, over a noise floor for each bin, so that several transmitters can send at once. Each burst is shifted to its own centre, parted from its neighbours, and cut into windows. There is no level to set.

  The windows have the Finder Rate. Give the one that `rffi inspect` shows for your model. By default it is the sample rate, halved down to between 200 and 400 kS/s.

  Each window has a record with its burst's place, time, frequency, bandwidth and level. Connect both outputs to an RFFI Classifier. For a signal that fills the band, use the RFFI Burst Windower.

  With a live radio, bursts that the classifier has no time for are shed. `health` counts them, with overflows and clipping, once a second.

  Connect `cmd` to whatever retunes the radio by message, so that no burst spans a retune.

file_format: 1
