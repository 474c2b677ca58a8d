const MIB = 1024 * 1024;

/** Hard limits, each well above real use. docs/limits.md lists them. */
export const MAX_LINE_BYTES = 16 * MIB;
export const MAX_DOCUMENT_BYTES = 64 * MIB;
/** Linux refuses a single argument over 128 KiB, and a harness in a pane takes its prompt as one. */
export const MAX_PROMPT_BYTES = 120_000;
/** All images of one message. In base64 they must fit in one line of a transcript, or a rollback would lose that prompt. */
export const MAX_IMAGE_BYTES = 10 * MIB;
export const MAX_LOGGED_STRING = 32_768;
/** A reply or a tool's output that comes through `record`. Escaped as JSON, it still fits in a line. */
export const MAX_REPORTED_TEXT = 2_000_000;
export const MAX_LOGGED_ITEMS = 1000;
export const MAX_LOGGED_DEPTH = 32;
export const MAX_AGENTS = 20_000;
export const MAX_PATCH_BYTES = 256 * MIB;
/** The ignored files that a checkpoint keeps: each one, all together, and how many. */
export const MAX_IGNORED_FILE_BYTES = MIB;
export const MAX_IGNORED_BYTES = 16 * MIB;
export const MAX_IGNORED_FILES = 500;
export const DEFAULT_MAX_FILE_BYTES = 50 * MIB;
