id: rffi_classifier
label: RFFI Classifier
category: '[RFFI]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: file_open
- id: window_length
  label: Window Length
  dtype: int
  default: '128'

inputs:
- label: windows
  domain: stream
  dtype: complex
  vlen: ${ window_length }
- {label: records, domain: stream, dtype: byte, vlen: 64}

outputs:
- {domain: message, id: verdicts, optional: true}

templates:
  imports: from gnuradio import rffi
  make: rffi.classifier(${model})

documentation: |-
  Judges the windows of an RFFI Burst Windower, and sends a PDU on `verdicts` for each burst.

  Model is a file made by `rffi train`. Window Length must be the model's: `rffi inspect` shows it.

  The RFFI Identifier is both blocks in one, set up from the model.

file_format: 1
