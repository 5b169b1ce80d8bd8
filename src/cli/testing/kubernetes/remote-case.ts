import { rm } from 'node:fs/promises';
import * as v from 'valibot';
import { messageOf } from '../../../lib/host-error.ts';
import { oneLine, plain } from '../../render/text.ts';
import { VERSION } from '../../version.ts';
import { type CaseResult, START_CHECK } from '../results.ts';
import { type Channel, type ToPod, writePiece } from './channel.ts';
import { ClusterError } from './cluster-error.ts';
import type { PackedCase } from './packed-case.ts';

// This file is the client's side of the talk with a pod. A pod runs a template's code with privileges, so all that it
// sends is checked.

/** An image's entry point may take minutes to make the pod ready. */
export const SECONDS_TO_HELLO = 600;
/** This notices a dead node before the cluster does, which takes 50 s. */
const LONGEST_SILENCE_SECONDS = 30;
const LONGEST_MESSAGE = 16_000_000;

const text = v.pipe(v.string(), v.transform(plain));
const RESULT = v.object({
  seconds: v.number(),
  checks: v.pipe(
    v.array(
      v.object({
        name: text,
        at: v.optional(text),
        status: v.picklist(['passed', 'failed', 'error', 'skipped']),
        seconds: v.number(),
        message: v.optional(text),
        detail: v.optional(text),
      }),
    ),
    v.nonEmpty(),
  ),
  warnings: v.array(text),
  diagnosis: v.array(
    v.looseObject({
      resource: v.nullable(text),
      file: v.nullable(text),
      line: v.nullable(v.number()),
      column: v.nullable(v.number()),
      cause: text,
      message: text,
    }),
  ),
  changes: v.array(v.object({ resource: text, type: text, action: v.picklist(['replaced', 'removed']), by: text })),
  notProved: v.array(text),
  logs: v.optional(v.string()),
});
const HELLO = v.object({ type: v.literal('hello'), version: v.string() });
/** A log lies in the case's folder, or in one folder below it. */
const LOG_PATH = /^(?!\.\.?\/)([^/\\\0]+\/)?[^/\\\0]+\.log$/;
const REPORT = v.variant('type', [
  v.object({ type: v.literal('progress'), line: text }),
  v.object({ type: v.literal('file'), path: v.pipe(v.string(), v.regex(LOG_PATH)), data: v.string() }),
  v.object({ type: v.literal('result'), result: RESULT }),
]);

export interface RemoteCase {
  packed: PackedCase;
  files: string[];
  logFolder: string;
  print: (line: string) => void;
}

/** Gives a pod its case, and takes its logs and result. `onHello` is called when the pod is ready to begin. */
export async function runRemotely(
  channel: Channel<ToPod>,
  { packed, files, logFolder, print }: RemoteCase,
  onHello: () => void,
): Promise<CaseResult> {
  const messages = channel.messages(LONGEST_MESSAGE);
  async function next<Schema extends v.GenericSchema>(schema: Schema): Promise<v.InferOutput<Schema>> {
    const { done, value } = await messages.next();
    if (done) throw new Error('Its connection ended');
    try {
      return v.parse(schema, JSON.parse(value));
    } catch {
      throw new Error('It sent what no runner sends');
    }
  }

  const { version } = await next(HELLO);
  if (version !== VERSION) {
    throw new ClusterError(
      `The runner image has Stackyard ${oneLine(version)}, and this is ${VERSION}. Build the image again with this version, under a new tag, as nodes keep the old one.`,
    );
  }
  onHello();
  channel.longestSilence = LONGEST_SILENCE_SECONDS;
  await rm(logFolder, { recursive: true, force: true });
  // Heartbeats have to be read while the files are sent.
  sendCase(channel, packed, files).catch((error: unknown) =>
    channel.close(new Error(`A file could not be sent to it: ${messageOf(error)}`)),
  );

  for (;;) {
    const message = await next(REPORT);
    if (message.type === 'progress') print(message.line);
    else if (message.type === 'file') writePiece(logFolder, message);
    else {
      const { title: name, template } = packed.planned;
      const { logs, ...found } = message.result;
      // No template has been read by then, so this is the fault of the node, such as one on which Podman cannot run.
      const [first] = found.checks;
      if (first?.name === START_CHECK && first.status === 'error') {
        throw new Error(`It could not start a server: ${first.message?.replace(/\.\s*$/, '')}`);
      }
      const passed = found.checks.every(({ status }) => status === 'passed');
      return { name, template, passed, ...found, logs: logs === undefined ? undefined : logFolder };
    }
  }
}

async function sendCase(channel: Channel<ToPod>, packed: PackedCase, files: string[]): Promise<void> {
  for (const file of files) await channel.sendFile(file, file);
  await channel.send({ type: 'case', ...packed });
}
