# The hub of several doors. See docs/sites.md. Restart it after a change here.
#
# `recognition`, `calendar`, `privacy`, `dashboard` and `mqtt` take the keys that accessd.yaml
# explains, and `door` only pin_digits. The hub has no camera or hardware.

role: hub
state_dir: /var/lib/accessd-hub

# It embeds the photos that are enrolled, so each door must have this engine.
recognition:
  engine: onnx

# A door on the same machine has 8080.
dashboard:
  port: 8081

mqtt:
  host: localhost
  #? username: hub
  #? password_file: /etc/accessd-hub/secrets/mqtt-password
