#!/bin/sh
# The installed `accessd` and `accessd-hub` commands: each finds the settings of the service with its
# name, and the models. On a machine with only a hub, both are the hub's.
name=${0##*/}
[ -d /etc/accessd ] || name=accessd-hub
export ACCESSD_CONFIG="${ACCESSD_CONFIG:-/etc/$name/accessd.yaml}" XDG_DATA_HOME=/opt
exec /opt/accessd/venv/bin/accessd "$@"
