#!/usr/bin/env node
// A status bar runs `status` every few seconds, so it has a bundle without the other commands.
require(process.argv[2] === 'status' ? '../dist/status.js' : '../dist/cli.js');
