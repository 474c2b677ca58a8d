import { test } from 'vitest';
import { checkMergeAgainstGit } from '../support/git-moves';
import { checkNothingIsLost } from '../support/no-loss-model';
import { rounds } from '../support/rounds';

test('whatever was on disk before a command can be had back with a command', () => checkNothingIsLost(rounds(15), 2));

test('after random git commands on both sides, merge agrees with git', () => checkMergeAgainstGit(rounds(80), 2));
