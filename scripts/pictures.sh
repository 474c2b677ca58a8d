#!/usr/bin/env bash
# Renews the manual's pictures: plays the demo in a tmux of its own, and draws what is on screen.
set -euo pipefail
cd "$(dirname "$0")/.."
home=$(mktemp -d)
pane() { env -i PATH="$PATH" HOME="$home" LANG=C.UTF-8 tmux -u -S "$home/tmux" -f /dev/null "$@"; }
trap 'pane kill-server; rm -rf "$home"' EXIT

sees() {
  for _ in $(seq 600); do
    if pane capture-pane -p | grep -qE "$1"; then return; fi
    sleep 0.1
  done
  pane capture-pane -p >&2
  echo "The screen never showed: $1" >&2
  exit 1
}

draw() {
  sees "$2"
  pane capture-pane -e -p | node scripts/picture.mjs >"docs/pictures/$1.svg"
}

choose() {
  pane send-keys / "$1" Enter
  sees "┏ . $1"
  pane send-keys Escape
  sees '╭ . docs'
}

pane set -g status off \; new -d -x 120 -y 32 "node bin/mission-control.js demo"
for ready in '3 waiting +✓ 4 done' '✗ checks' '12 +✓ checks' '−1 +✓ checks +⚠ 1'; do sees "$ready"; done
draw dashboard '\+2 +✓ checks +⚠ 1'
choose release
draw question 'y allow'
choose auth
pane send-keys Enter
sees Conversation
pane send-keys k k
draw conversation 'Turn 2'
pane send-keys r
draw rollback 'restore +src/users'
pane send-keys n Escape
sees '╭ . docs'
choose billing
pane send-keys d
draw review 'c comment'
pane send-keys L
draw landing 'Commits'
