import { test } from 'vitest';
import { survivesKills } from '../automation/kills';

test.each([1, 2, 3, 4, 5, 6, 7, 8])(
  'a runner killed at random points loses nothing and doubles no wake, seed %i',
  (seed) => survivesKills(8, seed),
);
