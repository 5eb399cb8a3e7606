id: rffi_identifier
label: RFFI Identifier
category: '[RFFI]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: file_open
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
  default: None
  options: [None, "'bursts'", "'continuous'"]
  option_labels: [As trained, Bursts, Continuous]
  hide: part
- id: hop
  label: Hop (0 as trained)
  dtype: int
  default: '0'
  hide: part
- id: max_windows
  label: Max Windows (0 as trained)
  dtype: int
  default: '0'
  hide: part
- id: provider
  label: ONNX Provider
  dtype: string
  default: cpu
  hide: part
- id: save_strangers
  label: Save Strangers In
  dtype: dir_select
  hide: part

inputs:
- {domain: stream, dtype: complex}
- {domain: message, id: cmd, optional: true}
- {domain: message, id: model, optional: true}

outputs:
- {domain: message, id: verdicts, optional: true}
- {domain: message, id: health, optional: true}

asserts:
- ${ len(model) > 0 }
- ${ sample_rate > 0 }
- ${ frequency >= 0 }
- ${ 0 <= hop <= 8192 }
- ${ max_windows >= 0 }

templates:
  imports: from gnuradio import rffi
  make: rffi.identifier(rffi.Model.load(${model}, ${provider}), ${sample_rate}, segment=${segment}, hop=${hop} or None,
    max_windows=${max_windows} or None, frequency=${frequency} or None, live=${live},
    save_strangers=${save_strangers} or None)
  callbacks:
  - set_model(${model})

documentation: |-
  Says which enrolled device sent each burst, or that it is a stranger.

  Model is a file made by `rffi train`. Sample Rate is the stream's, and must be the model's or higher. A stream at another centre frequency is shifted, if it covers the enrolled signals. Give Frequency for a source that sends no rx_freq tag.

  Each burst gives a PDU on `verdicts`. Its `status` is known, unknown or unsure, and `device` is the name when known. A stranger's number is under `stranger`, and with Save Strangers In, its bursts are saved for `rffi enroll`.

  With a live radio, bursts that there is no time for are shed. `health` counts them, with overflows and clipping, once a second.

  A path sent to `model` swaps that model in; a bad one leaves the old in place.

  Connect `cmd` to whatever retunes the radio by message, so that no verdict spans a retune.

file_format: 1
