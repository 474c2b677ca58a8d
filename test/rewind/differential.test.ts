import { test } from 'vitest';
import { checkMergeAgainstGit } from '../support/git-moves';

test('after random git commands on both sides, merge agrees with git', () => checkMergeAgainstGit(5, 1));
