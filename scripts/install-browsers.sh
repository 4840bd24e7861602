#!/bin/sh
# Make sure that the browser tests have a Chromium and a Firefox, looking where they look.
set -eu
wanted=""
[ -n "${CHROMIUM:-}" ] || command -v chromium || command -v chromium-browser || wanted="chromium"
[ -n "${FIREFOX:-}" ] || command -v firefox-esr || command -v firefox || wanted="$wanted firefox-esr"
if [ -z "$wanted" ]; then
  exit 0
elif [ "$(id -u)" = 0 ] && grep -qsx 'ID=debian' /etc/os-release; then
  apt-get update -qq
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $wanted fonts-dejavu-core
else
  case "$wanted" in chromium*) playwright install chromium ;; esac
  case "$wanted" in *firefox*) echo "Install Firefox, or name it in FIREFOX: one test needs it." ;; esac
fi
