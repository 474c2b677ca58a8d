import { expect, test, vi } from 'vitest';
import Output from '../../src/dashboard/ink/output';
import { agent, show } from './harness';

test('the view tests draw with the parts of Ink that the bundle has', async () => {
  const drawn = vi.spyOn(Output.prototype, 'get');
  const { sees } = await show([agent('auth')]);
  await sees('auth');
  expect(drawn).toHaveBeenCalled();
});
