/** What an agent waits for its user to decide. */
export interface Question {
  /** Differs for each question, so that an answer never reaches another than the one that was shown. */
  id: string;
  /** What it asks, in words: the plan, the question, or a dialog as it stands in the pane. */
  text: string;
  /** The tool that it wants to run, with the whole of its input. */
  tool: string | null;
  input: unknown;
  /** What `answer` takes: `allow` and `deny`, or the options' labels. Empty if only its own terminal can answer. */
  choices: string[];
}
