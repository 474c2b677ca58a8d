import { test } from 'vitest';
import { checkNothingIsLost } from '../support/no-loss-model';
import { checkRewindModel } from '../support/rewind-model';
import { modelRounds } from '../support/rounds';

test.each(['folder', 'owned', 'shared'])('the files in a %s tree follow the model', (place) =>
  checkRewindModel(place, modelRounds(3, 40), place.length),
);

test('whatever was on disk before a command can be had back with a command', () =>
  checkNothingIsLost(modelRounds(1, 15), 1));
