import { test } from 'vitest';
import { checkNothingIsLost } from '../support/no-loss-model';
import { checkRewindModel } from '../support/rewind-model';

test.each(['folder', 'owned', 'shared'])('the files in a %s tree follow the model', (place) =>
  checkRewindModel(place, 3, place.length),
);

test('whatever was on disk before a command can be had back with a command', () => checkNothingIsLost(1, 1));
