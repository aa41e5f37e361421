# Every setting, for a Pi with a camera module and an electric strike.
#
# A line like `#key: value` shows a default, and one like `#? key: value` shows an example of
# something that is off unless you set it. Paths are relative to this file. After a change, reload with
# `systemctl reload accessd` or SIGHUP. `hardware`, `state_dir` and `door.id` need a restart.

# A hub's file is config/hub.yaml.
#role: door

door:
  # Names the door in events and MQTT topics.
  id: front
  # Seconds until it locks again, 0.1 to 60.
  #unlock_s: 5
  # The same for people with --long-unlock, up to 120.
  #long_unlock_s: 15
  # Seconds that the door may stand open before the alarm. It needs `hardware.contact`.
  #held_open_s: 30
  # True if people leave by a handle that has no switch. A forced door then raises no alarm.
  #free_handle: false
  # For a pilot: faces are decided and logged, but unlock nothing.
  #watch_only: false
  # `any`: a face, a PIN or a card. `face_and_pin`: a face and a PIN or card; a card and a PIN for
  # someone with no face enrolled.
  #mode: any
  # Seconds from one of the two credentials to the other, or to the first key of the PIN.
  #second_factor_s: 10
  # With `face_and_pin`, the hours in which one credential is enough. See docs/access.md.
  #? one_credential_hours: Mon-Fri 08:00-18:00
  # In these hours the door stays unlocked, once someone has been admitted.
  #? free_entry_hours: Mon-Fri 09:00-17:00
  # Of new PINs, 6 to 12. Unless set: 8 for the first 100, 9 up to 1,000, and so on.
  #? pin_digits: 8
  # After this many faces in a row that were judged and failed, face entry pauses.
  #face_tries: 5
  # Seconds of the first pause. Each further one in a row is twice as long, up to 300.
  #pause_s: 30

calendar:
  # Unless set, it is the machine's.
  #? time_zone: Europe/London
  # Public holidays, by ISO code of the country and any region. Weekday hours do not apply on them.
  #? holidays: GB-ENG
  # More days to treat as holidays.
  #? closed_days: [2027-12-24, 2027-12-31]
  # What makes the clock trusted, besides an admin's word: the network, and a hardware clock.
  #trust: [ntp, rtc]

# The database and the prepared models. It must exist; the systemd unit makes this one.
state_dir: /var/lib/accessd

camera:
  # `picamera2`; a USB camera's number, or better its /dev/v4l/by-id/ path; an rtsp:// address;
  # a video file; or a folder of frames.
  source: picamera2
  # The picture to ask of a Pi or USB camera.
  #width: 640
  #height: 480
  # Clockwise, to make faces upright: 0, 90, 180 or 270.
  #rotation: 0
  # Metres from the lens to a face, for a Pi camera that can focus.
  #focus_m: 0.8

recognition:
  # `onnx`, or `eigenfaces`, which needs no download and is far weaker.
  #engine: onnx
  # `yunet` or `cascade`. Unless set, it is yunet for onnx and cascade for eigenfaces.
  #? detector: cascade
  # Your own ONNX embedder in place of SFace. It needs `accessd calibrate`. It is given the aligned
  # face, `size` pixels square, each value as (0 to 255, less `mean`) / `std`. Only `path` must be
  # set; the other values here are the defaults.
  #? embedder:
  #?   path: /opt/accessd/models/own.onnx
  #?   size: 112
  #?   channels: rgb
  #?   mean: 127.5
  #?   std: 127.5
  # The share of strangers' approaches that may be admitted. An engine that is not calibrated for
  # it opens the door for no face alone: see docs/accuracy.md.
  #stranger_rate: 1 in 10,000
  # The check against printed photos.
  #liveness: true
  # A face counts as close from this width, as a share of the picture's longer side.
  #close: 0.09
  # Only faces whose centre is in this part of the picture count.
  #zone:
  #  left: 0
  #  top: 0
  #  right: 1
  #  bottom: 1
  # Processor cores to use.
  #threads: 1
  # Whether SFace may run in 8-bit integers, where that is faster: see docs/performance.md.
  #allow_int8: true
  # Unless set, it is ~/.local/share/accessd/models, or this on an installed door. ACCESSD_MODELS
  # overrides it.
  models_dir: /opt/accessd/models

hardware:
  # `gpio`, or `simulated`, which needs nothing else in this section.
  driver: gpio
  # `strike` or `maglock`. Wire either so that a relay at rest means locked: see docs/wiring.md.
  lock: strike
  # Pins have their BCM (GPIO) numbers. `active` is the level that switches the relay on.
  relay:
    pin: 17
    active: high
  # Between the pin and ground. With `active: high`, between the pin and 3.3 V.
  #? exit_button: {pin: 27}
  # A switch in the inside handle, or a motion sensor. It unlocks nothing, but says that the door
  # is not being forced.
  #? exit_sensor: {pin: 18}
  # Switches between the pin and ground. `normally` is how each stands while the door is shut and
  # all is well: `closed` unless set, or `open`.
  #? contact:
  #?   pin: 24
  #?   normally: closed
  #? tamper: {pin: 25}
  #? fire: {pin: 4}
  # These three take `active: low` too. `alarm` is for a siren's relay or an intruder panel.
  #? light: {pin: 22}
  #? buzzer: {pin: 23}
  #? alarm: {pin: 12}
  # A matrix keypad: rows from the top, columns from the left.
  #? keypad:
  #?   rows: [5, 6, 13, 19]
  #?   columns: [16, 20, 21]
  # USB devices that type like a keyboard. `ls /dev/input/by-id` shows their names.
  #? usb_keypad: /dev/input/by-id/usb-Example_Keypad-event-kbd
  #? usb_reader: /dev/input/by-id/usb-Example_Reader-event-kbd

# What is kept, and for how long. See docs/privacy.md.
privacy:
  # The notice that people consent under. It is recorded with each face.
  #? notice: Face entry notice, version 1
  # Days that the log is kept.
  #event_days: 365
  # Days from a revocation, or from the end of someone's validity, until their face is erased.
  #leaver_face_days: 30
  # Days from someone's last entry until their face is erased.
  #unused_face_days: 1095
  # Keep a picture of each denial and alarm, for so many days and in so many megabytes.
  #snapshots: false
  #snapshot_days: 7
  #snapshot_mb: 200

# See docs/dashboard.md. Restart the dashboard after a change here.
dashboard:
  #port: 8080
  # Unless set, it is this machine alone, or every address once there is a certificate.
  #? listen: 192.0.2.10
  # Names that browsers may use for it, besides its addresses and this machine's name.
  #? hosts: [door.example.org]
  # Your own certificate, in place of one from `accessd dashboard certificate`.
  #? cert_file: /etc/accessd/dashboard.pem
  #? key_file: /etc/accessd/secrets/dashboard.key
  # The address of a proxy in front of it that does the TLS.
  #? tls_proxy: 127.0.0.1

# With no host, the door works without a broker.
mqtt:
  #? host: broker.example.org
  # Unless set, it is 1883, or 8883 with TLS.
  #? port: 1883
  #? username: front
  # The service gets the files in this folder from systemd, as it starts. Only root can read them.
  #? password_file: /etc/accessd/secrets/mqtt-password
  # Or here, where every admin can read it:
  #? password: "in quotes"
  # Checks the broker's certificate and name, against the system's authorities or ca_file. Unless
  # set, it is on, except to this machine itself or with `port: 1883`.
  #? tls: true
  #? ca_file: /etc/accessd/ca.pem
  # For a broker that asks for a client certificate.
  #? cert_file: /etc/accessd/front.pem
  #? key_file: /etc/accessd/secrets/front.key
  # Home Assistant finds the door under this topic. See docs/mqtt.md.
  #discovery_prefix: homeassistant
  # Lets it unlock. It cannot sign, so anyone whom the broker lets publish there can unlock too.
  #home_assistant_unlock: false
