import { test } from 'vitest';
import { checkRewindModel } from '../support/rewind-model';
import { rounds } from '../support/rounds';

test.each(['folder', 'owned', 'shared'])('the files in a %s tree follow the model', (place) =>
  checkRewindModel(place, rounds(40), 2026),
);
