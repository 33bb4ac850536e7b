#!/bin/sh
# Starts, reloads or stops nginx, and ends once that has taken effect. It runs in the router's working folder.
set -eu

# Workers read the keys, which only this user may.
set -- "${NGINX_PROGRAM:-nginx}" -p "$PWD" -c conf/nginx.conf -e stderr -g "user $(id -un) $(id -gn);"

has_title() { tr -d '\0' 2>/dev/null <"/proc/$1/cmdline" | grep -q "^nginx: $2"; }
workers() { cat "/proc/$master/task/$master/children" 2>/dev/null; }

master=$(cat nginx.pid 2>/dev/null || true)
has_title "${master:-none}" master || master=

if [ "${ROUTER_SHUTDOWN:-}" = true ]; then
  [ -z "$master" ] || kill -QUIT "$master"
  while has_title "${master:-none}" master; do sleep 0.05; done
elif [ -z "$master" ]; then
  # Some builds of nginx cannot go to the background themselves.
  "$@" >/dev/null &
  master=$!
  until has_title "$master" master && [ -n "$(workers)" ]; do
    kill -0 "$master" 2>/dev/null || exit 1
    sleep 0.05
  done
else
  # A running nginx would only log that it refuses the files.
  "$@" -t -q
  old=$(workers)
  kill -HUP "$master"
  # An old worker takes connections until its title says that it is shutting down.
  for worker in $old; do
    while has_title "$worker" 'worker process *$'; do sleep 0.05; done
  done
fi
