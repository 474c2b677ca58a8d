/** How many of a long test's rounds to run. CI has a time limit, so it sets TEST_SHARE to a fraction. */
export const rounds = (all: number) => Math.ceil(all * Number(process.env.TEST_SHARE ?? 1));
