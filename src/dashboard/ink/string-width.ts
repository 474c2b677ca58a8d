import stripAnsi from 'strip-ansi';
import { remember } from './remember';

/** ASCII and the dashboard's own glyphs: one code unit and one column each. */
export const NARROW = /^[ -~\u2500-\u259f·»×…‖−←↑→↓↵↶▲▸◆◌○●■✓✗–“”]*$/;

/** It takes some 25 ms to load, and most screens never need it. */
function measure(text: string): number {
  const library: typeof import('string-width') = require('string-width');
  return library.default(text);
}

export default remember((text: string): number => {
  const plain = stripAnsi(text);
  return NARROW.test(plain) ? plain.length : measure(plain);
});
