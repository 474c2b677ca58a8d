import { test } from 'vitest';
import { checkMergeAgainstGit } from '../support/git-moves';
import { checkNothingIsLost } from '../support/no-loss-model';

test('whatever was on disk before a command can be had back with a command', () => checkNothingIsLost(15, 2));

test('after random git commands on both sides, merge agrees with git', () => checkMergeAgainstGit(80, 2));
