#!/bin/sh
# Make sure that the browser tests have a Chromium, in the order in which they look for one.
set -eu
if [ -n "${CHROMIUM:-}" ] || command -v chromium || command -v chromium-browser; then
  exit 0
elif [ "$(id -u)" = 0 ] && grep -qsx 'ID=debian' /etc/os-release; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium fonts-dejavu-core
else
  playwright install chromium
fi
