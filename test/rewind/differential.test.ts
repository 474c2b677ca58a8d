import { test } from 'vitest';
import { checkMergeAgainstGit } from '../support/git-moves';
import { modelRounds } from '../support/rounds';

test('after random git commands on both sides, merge agrees with git', () =>
  checkMergeAgainstGit(modelRounds(5, 80), 1));
