import { currentSource, deployedSource, startOf } from '../../diagnose/collect/failures.ts';
import { workingUrls } from '../../diagnose/collect/output-urls.ts';
import type { Records, VisitorSources } from '../../diagnose/collect/sources.ts';
import type { Engine } from '../../engine/engine.ts';
import type { Stack } from '../../engine/state/records.ts';
import type { JsonPath } from '../../lib/json.ts';
import { MASK } from '../../lib/mask.ts';
import type { EventView, RootStack, SourceView, StackSummary, StackView } from '../../protocol/control/console.ts';
import { normalized } from '../../template/read/syntax.ts';
import { sourceMapOf } from '../../template/source-map.ts';
import { listingOf } from '../stacks/listing.ts';
import { maskedOutputs } from '../stacks/masked-outputs.ts';
import type { Progress } from './progress.ts';
import { resourceViews } from './resources.ts';
import { verdictVersion } from './verdict.ts';

// These functions build the console's views of stacks, their events and their templates.

/** The command line's listing, with nested stacks under their parents. */
export function rootStacks(sources: VisitorSources): Promise<RootStack[]> {
  const { engine } = sources;
  const roots = engine.stacks.live().filter(({ parent }) => !parent);
  return Promise.all(
    roots.map(async (stack) => ({
      ...(await listingOf(sources, stack)),
      ...summaryOf(engine, stack),
    })),
  );
}

export async function stackView(sources: VisitorSources, progress: Progress, stack: Stack): Promise<StackView> {
  const { engine } = sources;
  const mask = engine.redactor.maskerFor(stack.id);
  const outputs = stack.status === 'DELETE_COMPLETE' ? [] : stack.outputs;
  // Read before anything is awaited, so that they agree with the status.
  const resources = resourceViews(sources, progress, stack);
  const { urls } = await workingUrls(sources, { ...stack, outputs });
  const shown = maskedOutputs(engine, stack, urls).outputs;
  return {
    ...summaryOf(engine, stack),
    id: stack.id,
    statusReason: stack.statusReason,
    parents: parentsOf(engine, stack),
    verdictVersion: await verdictVersion(sources, stack),
    parameters: Object.entries(stack.definition?.parameters ?? {}).map(([key, { value, resolvedValue, noEcho }]) =>
      noEcho ? { key, value: MASK } : { key, value: mask(value), resolvedValue: resolvedValue && mask(resolvedValue) },
    ),
    outputs: outputs.map(({ key, description }) => ({
      key,
      value: shown[key] ?? '',
      description: description && mask(description),
      // The page shows the value, and only follows this link, which must be whole to open.
      url: Object.hasOwn(urls, key) ? urls[key] : undefined,
    })),
    resources,
  };
}

/** Lists a stack's latest events, newest first. */
export function eventViews({ engine }: Records, { id }: Stack, limit: number): EventView[] {
  const mask = engine.redactor.maskerFor(id);
  return engine.journal.latest(id, limit).map(({ key, timestamp, logicalId, type, status, reason }) => ({
    key,
    timestamp,
    logicalId,
    type,
    status,
    reason: reason && mask(reason),
  }));
}

function summaryOf(engine: Engine, stack: Stack): StackSummary {
  const { id, name, region, status, definition, parent } = stack;
  const children = engine.stacks.children(id).filter((child) => child.status !== 'DELETE_COMPLETE');
  return {
    name,
    region,
    status,
    description: definition?.description && engine.redactor.redact(id, definition.description),
    changedAt: stack.deletedAt ?? startOf(stack),
    logicalId: parent?.logicalId,
    nested: children.map((child) => summaryOf(engine, child)),
  };
}

function parentsOf(engine: Engine, { parent }: Stack): StackSummary[] {
  if (!parent) return [];
  const stack = engine.stacks.get(parent.id);
  return [...parentsOf(engine, stack), { ...summaryOf(engine, stack), nested: [] }];
}

/** Gives the stack's template or, for a path, that place in the one last tried, which a rollback may have put aside. */
export function sourceView({ engine }: Records, stack: Stack, path: JsonPath | undefined): SourceView {
  const { text, file } = path ? deployedSource(engine, stack, startOf(stack)) : currentSource(engine, stack);
  return {
    text: engine.redactor.redact(stack.id, normalized(text)),
    file,
    line: path && sourceMapOf(text).positionOf({ path }).line,
  };
}
