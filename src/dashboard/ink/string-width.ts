import measure from 'string-width';
import stripAnsi from 'strip-ansi';
import { remember } from './remember';

/** ASCII and the dashboard's own glyphs: one code unit and one column each. */
export const NARROW = /^[ -~\u2500-\u259f·»×…‖−←↑→↓↵↶▲▸◆◌○●■✓✗–“”]*$/;

export default remember((text: string): number => {
  const plain = stripAnsi(text);
  return NARROW.test(plain) ? plain.length : measure(plain);
});
