import { test } from 'vitest';
import { checkRewindModel } from '../support/rewind-model';

test.each(['folder', 'owned', 'shared'])('the files in a %s tree follow the model', (place) =>
  checkRewindModel(place, 3, place.length),
);
