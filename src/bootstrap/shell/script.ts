import type { Place } from '../../template/source-map.ts';
import type { Text } from '../text.ts';

/** One simple command. */
export interface Call {
  /** The words from the program on, without `sudo` and its like. Empty for a bare assignment. */
  words: string[];
  /** The program's name without its folder. A function of the script's is `name()`. */
  program: string;
  place: Place;
  placeOfWord(index: number): Place;
  /** The call may not run. */
  conditional: boolean;
  /** The call runs at another time than its place suggests: in a trap, or in a function that nothing here calls. */
  deferred: boolean;
  /** What keeps it from running in a script that goes well. */
  runsOnly?: 'past exit' | 'if called' | 'on ERR';
  /** It is in a branch that a comparison of known texts, such as a parameter's value, does not take. */
  ruledOut?: boolean;
  /** `if`, `while` or `||` allows for its failure. */
  tested: boolean;
  /** The earlier call that must succeed for this one to run, where nothing runs instead. */
  after?: Call;
  /** `-e` is on, and would end the script if this failed. */
  fatal: boolean;
  /** Something acts on its failure: `-e`, `$?`, `|| exit`, or the end of the script. */
  heeded: boolean;
  /** The call whose `$?` is among the words. */
  statusOf?: Call;
  /** A pseudo parameter that reached the shell as it was written. */
  unsubstituted?: { text: string; place: Place };
  /** The names of the template's values that stand in its words without quotes. */
  unquoted: string[];
  /** The words that are written with no expansion. */
  literals: string[];
  reads: string[];
  writes: string[];
  /** The here-document on its input, if the shell leaves that as it is written. */
  input?: Text;
}

export interface Script {
  text: Text;
  /** The script's calls, in the order that they run. */
  calls: Call[];
  syntaxError?: { message: string; place: Place; reached: boolean };
  /** The text of its here-documents. */
  documents: string[];
  unclosedDocuments: { delimiter: string; place: Place }[];
}
