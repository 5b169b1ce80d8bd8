import { posix } from 'node:path';
import { expandConfigSet } from '../init/init.ts';
import { type Config, INIT_KEY, InitError, type Step } from '../init/model.ts';
import type { Boot, BootEvent, CallEvent, Reach, WrittenFile } from './boot.ts';
import type { YamlLocator } from './cloud-config.ts';
import { type Effort, STEPS } from './effort.ts';
import { readHelperCall } from './helper-call.ts';
import { isHookFile, readHupFile } from './hooks.ts';
import { type ResourceInit, stepsOf } from './resource-init.ts';
import { readScript } from './shell/read-script.ts';
import type { Call, Script } from './shell/script.ts';
import { readProgram, shebangOf } from './shell/shebang.ts';
import { isShell } from './shell/words.ts';
import { isKnown, type Text } from './text.ts';
import { asCloudInitWrites, partsOf } from './user-data.ts';

const DEEPEST = 20;

/** What a bootstrap can ask its stack for. */
export interface Surroundings {
  initOf(logicalId: string): ResourceInit | undefined;
  /** The stack's name and id. Before a deployment they are holes, and this is left out. */
  stackNames?: string[];
  effort: Effort;
  locate?: YamlLocator;
}

/** A script of a Systems Manager document. */
export interface ScriptStep {
  name: string;
  text: Text;
  reach: Reach;
}

/** Follows user data, or a document's steps, through the configSets and the scripts that they run. */
export function followBoot(
  logicalId: string,
  userData: Text | undefined,
  surroundings: Surroundings,
  steps: ScriptStep[] = [],
): Boot {
  return new Follower(logicalId, userData, surroundings, steps).boot;
}

/** The path that a call runs, directly or through a shell. */
export function fileRunBy({ words, program }: Call, folder: string | undefined): string | undefined {
  const viaShell = isShell(program) || program === 'source' || program === '.';
  const path = viaShell ? words.slice(1).find((word) => !word.startsWith('-')) : words[0];
  if (path === undefined || (!viaShell && !path.includes('/')) || words.includes('-c', viaShell ? 0 : words.length)) {
    return undefined;
  }
  return path.startsWith('/') || folder === undefined ? path : posix.join(folder, path);
}

class Follower {
  readonly boot: Boot;
  private readonly effort: Effort;
  private readonly running = new Set<Script | Config>();
  private readonly configsRun = new Set<Config>();
  private readonly filesRun = new Set<WrittenFile>();

  constructor(
    logicalId: string,
    userData: Text | undefined,
    private readonly surroundings: Surroundings,
    steps: ScriptStep[],
  ) {
    const { effort } = surroundings;
    this.effort = effort;
    const parts =
      userData && effort.allows(userData.value.length * STEPS.character) ? partsOf(userData, surroundings.locate) : [];
    const [scripts, files] = [new Map<Script, Reach>(), new Map<string, WrittenFile>()];
    this.boot = { logicalId, parts, events: [], timeline: [], scripts, files, inits: new Map(), lostTrack: false };
    this.followUserData();
    for (const step of steps) this.followStep(step);
    this.followLatent();
  }

  private followStep({ name, text, reach }: ScriptStep): void {
    if (!this.effort.allows(text.value.length * STEPS.character)) return;
    // The agent gives a script that names no program to the shell.
    if (text.value.startsWith('#!')) this.boot.parts.push({ format: 'script', text });
    const children = this.script(readProgram(text, this.effort), reach);
    this.boot.events.push({ kind: 'document-step', name, place: text.placeAt(0), children });
  }

  /** Follows the parts of the user data in the order that cloud-init runs them. */
  private followUserData(): void {
    const { parts, events, files } = this.boot;
    const run = (name: string, text: Text | undefined, reach: Reach): void => {
      if (!text) return;
      const children = this.script(readProgram(asCloudInitWrites(text), this.effort), reach, '/');
      events.push({ kind: 'user-data', name, place: text.placeAt(0), children });
    };
    const configs = parts.flatMap((part) => (part.format === 'cloud-config' ? part.config : []));
    for (const { format, text } of parts) if (format === 'boothook') run('boothook', text, 'possible');
    for (const { bootcmd } of configs) run('bootcmd', bootcmd, 'decisive');
    for (const file of configs.flatMap((config) => config.files)) files.set(file.path, file);
    for (const { format, text } of parts) if (format === 'script') run('script', text, 'decisive');
    for (const { runcmd } of configs) run('runcmd', runcmd, 'decisive');
  }

  /** Follows cfn-hup's hooks, and scripts that nothing was seen to run. */
  private followLatent(): void {
    for (const [path, file] of this.boot.files) {
      // The rules read each file once for each machine that has it.
      if (!this.effort.allows(file.text.value.length * STEPS.character)) return;
      for (const hook of isHookFile(file) ? readHupFile(file).sections : []) {
        const action = hook.get('action');
        if (action) this.script(readScript(action, this.effort), 'latent');
      }
      if (!this.filesRun.has(file) && (shebangOf(file.text.value) || path.endsWith('.sh'))) this.file(file, 'latent');
    }
  }

  /** Runs `follow` unless that would go round in a circle or on for too long. */
  private within(what: Script | Config, cost: number, follow: () => BootEvent[]): BootEvent[] {
    if (this.running.has(what)) return [];
    if (this.running.size > DEEPEST || !this.effort.allows(cost)) {
      this.boot.lostTrack = true;
      return [];
    }
    this.running.add(what);
    const followed = follow();
    this.running.delete(what);
    return followed;
  }

  private file(file: WrittenFile, reach: Reach, folder?: string): BootEvent[] {
    this.filesRun.add(file);
    return this.script(readProgram(file.text, this.effort), reach, folder);
  }

  private script(script: Script | undefined, outer: Reach, start?: string): BootEvent[] {
    if (!script) return [];
    if (outer === 'decisive' || !this.boot.scripts.has(script)) this.boot.scripts.set(script, outer);
    let folder = start;
    return this.within(script, script.calls.length * STEPS.event + script.text.value.length * STEPS.character, () =>
      script.calls.map((call) => {
        const isDecisive = !call.conditional && (call.heeded || call.program === 'cfn-signal');
        const reach = outer === 'decisive' && !isDecisive ? 'possible' : outer;
        const event: CallEvent = {
          kind: 'call',
          call,
          helper: readHelperCall(call, this.surroundings.stackNames),
          script,
          reach,
          folder,
          children: [],
        };
        if (call.program === 'cd') folder = call.words[1]?.startsWith('/') ? call.words[1] : undefined;
        this.boot.timeline.push(event);
        event.children = call.program === 'cfn-init' ? this.cfnInit(event) : this.call(event);
        return event;
      }),
    );
  }

  private call(event: CallEvent): BootEvent[] {
    const { call, reach, folder } = event;
    const { files } = this.boot;
    if (/^(chmod|install|cp|mv|find|xargs)$/.test(call.program)) {
      for (const file of files.values()) file.unexecutable = false;
    }
    const target = call.program === 'cat' ? call.writes[0] : call.program === 'tee' ? call.words.at(-1) : undefined;
    if (target && call.input && !files.has(target)) files.set(target, { path: target, text: call.input });
    const file = files.get(fileRunBy(call, folder) ?? '');
    event.runs = file && { ...file };
    return file ? this.file(file, reach, folder) : [];
  }

  private cfnInit({ helper, reach }: CallEvent): BootEvent[] {
    if (!helper) return [];
    const { resource = '', configsets = 'default' } = helper.options;
    const target = helper.ownStack && !helper.misuse ? this.surroundings.initOf(resource) : undefined;
    if (target && this.boot.inits.get(target) !== 'decisive') this.boot.inits.set(target, reach);
    if (!target?.init || helper.incomplete || !isKnown(configsets)) {
      // A hook that is refused hides nothing of the boot.
      this.boot.lostTrack ||=
        reach !== 'latent' || (!helper.misuse && (helper.incomplete || !isKnown(resource + configsets)));
      return [];
    }
    const events: BootEvent[] = [];
    for (const name of configsets.split(',')) {
      if (!this.effort.allows(target.init.configSets.size * STEPS.character)) break;
      try {
        const children = expandConfigSet(target.init, name).flatMap((config) => this.config(target, config, reach));
        events.push({ kind: 'configSet', name, place: target.placeOf([INIT_KEY, 'configSets', name]), children });
      } catch (error) {
        if (!(error instanceof InitError)) throw error;
        this.boot.lostTrack ||= reach !== 'latent';
        break;
      }
    }
    return events;
  }

  private config(init: ResourceInit, config: Config, reach: Reach): BootEvent[] {
    if (reach === 'latent' && this.configsRun.has(config)) return [];
    this.configsRun.add(config);
    const steps = stepsOf(config);
    return this.within(config, (steps.length + 1) * STEPS.event, () => {
      const { name } = config;
      const event: BootEvent = { kind: 'config', name, config, place: init.placeOf([INIT_KEY, name]), children: [] };
      this.boot.timeline.push(event);
      event.children = steps.map((step) => this.step(init, step, reach));
      return [event];
    });
  }

  private step(init: ResourceInit, step: Step, reach: Reach): BootEvent {
    const event: BootEvent = { kind: 'step', init, step, reach, children: [] };
    this.boot.timeline.push(event);
    const { action } = step;
    if (action.kind === 'file') {
      const hasNoBit = action.body.from !== 'link' && ((action.mode ?? 0) & 0o111) === 0;
      const unexecutable = hasNoBit && (action.mode === undefined ? 'if new' : 'always');
      this.boot.files.set(action.name, { path: action.name, text: init.contentOf(step), unexecutable });
    } else if (action.kind === 'command' && 'line' in action.command) {
      const { test, ignoreErrors, cwd } = action.command;
      const unsure = reach === 'decisive' ? 'possible' : reach;
      const mayBeExcused = test !== undefined || ignoreErrors || init.isUnknownAt([...step.path, 'ignoreErrors']);
      const probe = init.scriptOf(step, 'test');
      for (const call of probe?.calls ?? []) call.tested = true;
      event.children = [
        ...this.script(probe, unsure, cwd),
        ...this.script(init.scriptOf(step, 'command'), mayBeExcused ? unsure : reach, cwd),
      ];
    }
    return event;
  }
}
