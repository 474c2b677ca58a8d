import bash from 'highlight.js/lib/languages/bash';
import c from 'highlight.js/lib/languages/c';
import cpp from 'highlight.js/lib/languages/cpp';
import csharp from 'highlight.js/lib/languages/csharp';
import css from 'highlight.js/lib/languages/css';
import diff from 'highlight.js/lib/languages/diff';
import go from 'highlight.js/lib/languages/go';
import ini from 'highlight.js/lib/languages/ini';
import java from 'highlight.js/lib/languages/java';
import json from 'highlight.js/lib/languages/json';
import kotlin from 'highlight.js/lib/languages/kotlin';
import php from 'highlight.js/lib/languages/php';
import python from 'highlight.js/lib/languages/python';
import ruby from 'highlight.js/lib/languages/ruby';
import rust from 'highlight.js/lib/languages/rust';
import sql from 'highlight.js/lib/languages/sql';
import swift from 'highlight.js/lib/languages/swift';
import typescript from 'highlight.js/lib/languages/typescript';
import xml from 'highlight.js/lib/languages/xml';
import yaml from 'highlight.js/lib/languages/yaml';
import { createLowlight } from 'lowlight';
import type { Piece, Tone } from './line';

type Lowlight = ReturnType<typeof createLowlight>;
type Node = ReturnType<Lowlight['highlight']>['children'][number];

/** By highlight.js's name for a kind of word. */
const TONES: Record<string, Tone> = {
  keyword: 'special',
  name: 'special',
  literal: 'warn',
  number: 'warn',
  string: 'good',
  regexp: 'good',
  addition: 'good',
  deletion: 'bad',
  comment: 'faint',
  meta: 'faint',
  title: 'accent',
  section: 'accent',
  type: 'accent',
  built_in: 'accent',
  attr: 'accent',
  subst: 'plain',
};
/** Some grammars take seconds over one very long line, as in minified code. */
const LONG_LINE = /^.{500}/m;

let lowlight: Lowlight | undefined;

function highlighter(): Lowlight {
  if (lowlight) return lowlight;
  const compiled = { c, cpp, csharp, go, java, kotlin, rust, swift };
  lowlight = createLowlight({ ...compiled, bash, css, diff, ini, json, php, python, ruby, sql, typescript, xml, yaml });
  lowlight.registerAlias({ typescript: ['javascript', 'js', 'jsx', 'mjs', 'cjs'], bash: ['shell', 'console'] });
  return lowlight;
}

function piecesOf(node: Node, tone: Tone): Piece[] {
  if (node.type === 'text') return [{ text: node.value, tone }];
  if (node.type !== 'element') return [];
  const [kind = ''] = String(node.properties.className).replace('hljs-', '').split(',');
  return node.children.flatMap((child) => piecesOf(child, TONES[kind] ?? tone));
}

/** `language` is a name such as `python`, or a file's ending. Code in one that we do not know stays plain. */
export function highlighted(code: string, language: string): Piece[] {
  const name = language.toLowerCase();
  if (!name || LONG_LINE.test(code) || !highlighter().registered(name)) return [{ text: code, tone: 'plain' }];
  return highlighter()
    .highlight(name, code)
    .children.flatMap((node) => piecesOf(node, 'plain'));
}
