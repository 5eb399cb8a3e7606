id: rffi_mqtt_sink
label: RFFI MQTT Sink
category: '[RFFI]'
flags: [python]

parameters:
- id: broker
  label: Broker
  dtype: string
  default: mqtts://localhost
- id: receiver
  label: Receiver Name
  dtype: string
- id: ca_file
  label: CA File
  dtype: file_open
  hide: part
- id: prefix
  label: Topic Prefix
  dtype: string
  default: rffi
  hide: part

inputs:
- {domain: message, id: in}

asserts:
- ${ len(broker) > 0 and '@' not in broker }

templates:
  imports: from gnuradio import rffi
  make: rffi.mqtt_sink(${broker}, ${receiver}, ${ca_file} or None, ${prefix})

documentation: |-
  Publishes each message as JSON to PREFIX/RECEIVER/verdicts, alerts, reports or health. The receiver's name defaults to the host's.

  mqtts:// uses TLS, and mqtt:// does not. Credentials stay out of the flowgraph: set RFFI_MQTT_USERNAME and RFFI_MQTT_PASSWORD in the environment.

  While the broker is slow or away, up to 10,000 messages wait, and further ones are dropped and counted.

file_format: 1
