#!/bin/sh
# Stands in for macOS's ps, over Linux's. It notes each call in $PS_CALLS, and fails as in a sandbox if $PS_DENIED is set.
[ -z "$PS_CALLS" ] || echo "$*" >>"$PS_CALLS"
[ -z "$PS_DENIED" ] || { echo 'ps: Operation not permitted' >&2; exit 126; }
case "$*" in
-axEww*)
  # -E adds the environment, except for the system's own programs.
  /bin/ps axeww -o pid=,comm=,command= | awk '{ own = $2 ~ /^(sh|dash|bash|zsh|sleep)$/; $2 = ""; print own ? $1 " " $3 : $0 }'
  ;;
*ppid=*)
  # Every orphan goes to launchd, where Linux may give it to a subreaper, which is then among this test's ancestors.
  /bin/ps "$@" | awk -v reaper="$PS_REAPER" '$2 == reaper { $2 = 1 } { print }'
  ;;
*) exec /bin/ps "$@" ;;
esac
