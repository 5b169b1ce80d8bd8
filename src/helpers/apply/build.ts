import { type Authentication, readAuthentication } from '../../init/authentication.ts';
import { expandConfigSet, type Init, readInit } from '../../init/init.ts';
import {
  type Action,
  type Changes,
  type Config,
  INIT_KEY,
  InitError,
  type Section,
  type Step,
  type Warning,
} from '../../init/model.ts';
import type { Mapping } from '../../init/value.ts';
import { messageOf } from '../../lib/host-error.ts';
import type { JsonPath } from '../../lib/json.ts';
import { placeOf, report, warn, warnerFor } from '../common/events.ts';
import { Failure, redact } from '../common/failure.ts';
import { banner, commandLog, log } from '../common/log.ts';
import type { Downloader } from '../download/downloader.ts';
import { takePrinted } from '../process/run.ts';
import { applyGroup, applyUser } from './accounts.ts';
import { applyCommand } from './commands.ts';
import type { StepContext } from './context.ts';
import { applyFile } from './files.ts';
import { applyService } from './services.ts';

/** One run of cfn-init. The first error ends it, and nothing is rolled back. */
export class Build {
  #authentication = new Map<string, Authentication>();
  /** The step under way, which a failure belongs to. */
  #current: Pick<Step, 'path' | 'title'> | undefined;

  constructor(
    private readonly metadata: Mapping,
    private readonly resource: string | undefined,
  ) {}

  async run(configSets: string[]): Promise<void> {
    log.info(banner('Starting build'));
    try {
      const init = readInit(this.metadata);
      this.#authentication = readAuthentication(this.metadata, init.warnings);
      this.#warn(init.warnings);
      log.info(`Running configSets: ${configSets.join(', ')}`);
      for (const name of configSets) await this.#runConfigSet(init, name);
    } catch (error) {
      throw this.#fail(error);
    }
    log.info('ConfigSets completed');
    log.info(banner('Build complete'));
  }

  async #runConfigSet(init: Init, name: string): Promise<void> {
    const configs = expandConfigSet(init, name);
    log.info(`Running configSet ${name}`);
    commandLog.info(banner('', '*'));
    commandLog.info(`ConfigSet ${name}`);
    for (const config of configs) {
      try {
        await this.#runConfig(config);
      } catch (error) {
        log.error(`Error encountered during build of ${config.name}: ${messageOf(error)}`);
        throw error;
      }
    }
  }

  async #runConfig({ name, sections, warnings }: Config): Promise<void> {
    log.info(`Running config ${name}`);
    commandLog.info(banner('', '+'));
    commandLog.info(`Config ${name}`);
    this.#warn(warnings);
    const changes: Changes = new Map();
    for (const [section, steps] of sections) {
      if (steps.length === 0) log.debug(`No ${section} specified`);
      for (const step of steps) await this.#runStep(section, step, changes);
    }
  }

  async #runStep(section: Section, { path, title, action }: Step, changes: Changes): Promise<void> {
    const { resource } = this;
    this.#current = { path, title };
    const line = action.kind === 'command' && 'line' in action.command ? action.command.line : undefined;
    const command = line && redact([line].flat().join(' '));
    report({ kind: 'step', state: 'started', resource, path, title, command });
    const context = { path, changes, downloader: () => this.#downloader(), ...warnerFor(path, resource) };
    const state = await applyStep(section, action, context);
    const printed = takePrinted();
    report({ kind: 'step', state, resource, path, title, output: printed && redact(printed) });
    this.#current = undefined;
  }

  async #downloader(): Promise<Downloader> {
    return new (await import('../download/downloader.ts')).Downloader(this.#authentication);
  }

  #warn(warnings: Warning[]): void {
    for (const warning of warnings) warn(warning, this.resource);
  }

  #fail(error: unknown): Failure {
    const message = messageOf(error);
    const hint = error instanceof Failure || error instanceof InitError ? error.hint : undefined;
    const output = error instanceof Failure && error.output ? redact(error.output) : undefined;
    const place: JsonPath = error instanceof InitError ? error.path : (this.#current?.path ?? [INIT_KEY]);
    const step = this.#current ?? { path: place, title: 'reading the metadata' };
    const explained = redact(hint ? `${message}. ${hint}` : message);
    report({ kind: 'step', state: 'failed', resource: this.resource, ...step, message: explained, output });
    log.error(banner('BUILD FAILED!'));
    log.error(`Unhandled exception during build: ${message}`);
    const line = `Error occurred during build: ${message} (at ${placeOf(place)})${hint ? `. ${hint}` : ''}`;
    return new Failure(line, { output });
  }
}

/** Applies a step and notes what it changed. Only a command is ever skipped, by its test. */
async function applyStep(section: Section, action: Action, context: StepContext): Promise<'succeeded' | 'skipped'> {
  const { changes } = context;
  if (action.kind === 'invalid') throw action.error;
  if (action.kind === 'packages') {
    const { INSTALLERS } = await import('./packages/installers.ts');
    changes.set(`packages.${action.manager}`, new Set(await INSTALLERS[action.manager](action.packages, context)));
    return 'succeeded';
  }
  const changed = await applyNamed(action, context);
  if (changed) changes.set(section, (changes.get(section) ?? new Set<string>()).add(action.name));
  return changed || action.kind !== 'command' ? 'succeeded' : 'skipped';
}

async function applyNamed(action: Extract<Action, { name: string }>, context: StepContext): Promise<boolean> {
  switch (action.kind) {
    case 'group':
      return applyGroup(action, context);
    case 'user':
      return applyUser(action);
    case 'source':
      return (await import('./sources.ts')).applySource(action, context);
    case 'file':
      return applyFile(action, context);
    case 'command':
      return applyCommand(action, context);
    case 'service':
      return applyService(action, context);
  }
}
