id: rffi_pdu_identifier
label: RFFI PDU Identifier
category: '[RFFI]'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: file_open
- id: sample_rate
  label: Sample Rate (0 as trained)
  dtype: real
  default: '0'
- id: claim_key
  label: Claim Key
  dtype: string
  default: claimed
- id: pool
  label: Pool (bursts)
  dtype: int
  default: '1'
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
- {domain: message, id: pdus}
- {domain: message, id: model, optional: true}

outputs:
- {domain: message, id: verdicts, optional: true}

asserts:
- ${ len(model) > 0 }
- ${ sample_rate >= 0 }
- ${ 1 <= pool <= 1000 }

templates:
  imports: from gnuradio import rffi
  make: rffi.pdu_identifier(rffi.Model.load(${model}, ${provider}), ${sample_rate} or None, ${claim_key}, ${pool},
    save_strangers=${save_strangers} or None)
  callbacks:
  - set_model(${model})

documentation: |-
  Judges PDUs of complex samples from a decoder, one burst each. A verdict keeps its PDU's metadata.

  If the metadata has a device's name under Claim Key, the verdict is known or impostor. Pool averages the scores over so many of that claim's latest bursts.

  The samples must be uncorrected: a synchroniser removes the carrier offset, which is most of the fingerprint. Otherwise, train the model on that decoder's output.

file_format: 1
