// What a bootstrap counts on, and its image is known to lack: programs, packages, services and IMDSv1.
import { posix } from 'node:path';
import { runsUnreadCode } from '../../bootstrap/blind-spots.ts';
import { type Boot, type CallEvent, callsOf, type StepEvent } from '../../bootstrap/boot.ts';
import type { Fault } from '../../bootstrap/fault.ts';
import { holesIn, isOpen, withoutHoles } from '../../bootstrap/text.ts';
import type { Traced } from '../../bootstrap/traced.ts';
import { imageAt } from '../../schemas/image-parameters.ts';
import {
  cureForMissing,
  cureForPackage,
  cureForService,
  factsOf,
  HELPERS,
  PIP_HELPER_FOLDER,
  type System,
  titleOf,
} from '../../schemas/systems.ts';
import { parameterKind } from '../../template/parameter-types.ts';
import { own } from '../../template/values.ts';
import { warning } from '../finding.ts';
import { type Machines, textsOf } from '../machines.ts';
import type { Stack } from '../stack.ts';

/** What a text has if it may install a program. No package brings these with it, as any might bring the others. */
const INSTALLED_BY: [program: RegExp, installer: RegExp][] = [
  [/^cfn-/, /cfn.bootstrap/],
  [/^aws$/, /aws-?cli/],
  [/^pip3?$/, /pip\b|python\S*-dev|activate|conda|group/],
  [/^amazon-linux-extras$/, /(?!)/],
];
const ANY_INSTALL = /\b(install|groupinstall|activate)\b/;
const MAY_CHANGE_PACKAGES = /\.rpm\b|\.repo\b|add-(apt-)?repo|sources\.list|--allowerasing| swap /;
const FILLS_AWS_FOLDER = /\/opt\/aws/;
const FILLS_PIP_FOLDER = /\/usr\/local\/bin|cfn.bootstrap[-_.]|^install .*cfn.bootstrap/;
const INSTALLS_HELPERS = /cfn.bootstrap/;
const INSTALLS_AWSLOGS = /install .*\bawslogs\b/;
const PACKAGE_MANAGER = /^(yum|dnf|apt|apt-get)$/;

export function imageFaults({ stack, boots }: Machines): Fault[] {
  return [...boots].flatMap(([logicalId, boot]) => {
    const system = systemOf(stack, logicalId);
    return [...(system ? faultsOn(system, boot) : []), ...tokenlessRequest(stack, boot, system)];
  });
}

/** Only the path of a public parameter tells what an image is. */
export function systemOf(stack: Stack, logicalId: string): System | undefined {
  const written = launchSetting(stack, logicalId, 'ImageId')?.text?.value ?? '';
  const [name = ''] = withoutHoles(written) === '' ? holesIn(written) : [];
  const isFromSsm = parameterKind(stack.template.parameters.get(name)?.type ?? 'String').fromSsm;
  return imageAt((isFromSsm ? own(stack.inputs.parameters, name) : /resolve:ssm:([^:}]+)/.exec(written)?.[1]) ?? '');
}

export function launchSetting(stack: Stack, logicalId: string, ...path: string[]): Traced | undefined {
  return (
    stack.valueAt(logicalId, 'Properties', ...path) ??
    stack.valueAt(logicalId, 'Properties', 'LaunchTemplateData', ...path)
  );
}

function tokenlessRequest(stack: Stack, boot: Boot, system: System | undefined): Fault[] {
  const setting = launchSetting(stack, boot.logicalId, 'MetadataOptions', 'HttpTokens');
  // An instance's launch template may have the setting.
  const isDefault = !setting && !launchSetting(stack, boot.logicalId, 'LaunchTemplate');
  const byImage = isDefault && system && factsOf(system).requiresTokens ? titleOf(system) : undefined;
  const demander = setting?.text?.value === 'required' ? 'HttpTokens' : byImage;
  if (!demander || textsOf(boot).some((text) => /api\/token|metadata-token/i.test(text))) return [];
  const request = callsOf(boot).find(
    ({ call }) => /^(curl|wget)$/.test(call.program) && call.words.some((word) => word.includes('169.254.169.254/')),
  );
  const message = `${demander} requires IMDSv2, so this request gets no metadata. Get a token with a PUT to /latest/api/token, and send it as X-aws-ec2-metadata-token.`;
  return request ? [warning('metadata-token', request.call.place, message)] : [];
}

function faultsOn(system: System, boot: Boot): Fault[] {
  const configs = boot.parts.flatMap((part) => (part.format === 'cloud-config' ? part.config : []));
  if (configs.some(({ opaque }) => opaque) || boot.parts.some(({ format }) => format === 'foreign')) return [];
  const earlier = new Earlier(configs.flatMap(({ packages }) => packages.map((name) => `install ${name}`)));
  const faults = new Map<string, Fault>();
  for (const event of boot.timeline) {
    if ((event.kind !== 'call' && event.kind !== 'step') || event.reach === 'latent') continue;
    const found = event.kind === 'call' ? faultsOfCall(system, event, earlier) : faultsOfStep(system, event, earlier);
    for (const fault of found) if (!faults.has(fault.message)) faults.set(fault.message, fault);
    // What comes after code that cannot be read may have been given anything.
    if (event.kind === 'call' && (runsUnreadCode(event) || isOpenInstall(event))) break;
    earlier.add(event);
  }
  return [...faults.values()];
}

function isOpenInstall({ call: { words } }: CallEvent): boolean {
  return words.includes('install') && words.some((word) => isOpen(word) || word === '-r');
}

/** Remembers which of the patterns that the rules ask about have occurred so far in a boot. */
class Earlier {
  private readonly progress = new Map<RegExp, number>();

  constructor(private readonly texts: string[]) {}

  add(event: CallEvent | StepEvent): void {
    if (event.kind === 'call') {
      const { program, words, writes } = event.call;
      // Making /opt/aws/bin puts nothing in it, and calling a program does not install it.
      const isIdle = program === 'mkdir' || HELPERS.includes(program);
      if (!isIdle) this.texts.push([...words.slice(/^pip3?$/.test(program) ? 1 : 0), ...writes].join(' '));
      return;
    }
    const { action } = event.step;
    if (action.kind === 'packages') {
      this.texts.push(...action.packages.map(({ name, versions }) => `install ${name} ${versions.join(' ')}`));
    } else if (action.kind === 'file' || action.kind === 'source') this.texts.push(action.name);
  }

  has(pattern: RegExp): boolean {
    let index = this.progress.get(pattern) ?? 0;
    while (index < this.texts.length && !pattern.test(this.texts[index] ?? '')) index++;
    this.progress.set(pattern, index);
    return index < this.texts.length;
  }
}

function faultsOfCall(system: System, { call, runs }: CallEvent, earlier: Earlier): Fault[] {
  const { program, words, place } = call;
  // A script that asks first may be written for several systems.
  if (runs || call.tested || (call.conditional && !call.after)) return [];
  const operands = words.slice(1).filter((word) => !word.startsWith('-'));
  const installer = INSTALLED_BY.find(([pattern]) => pattern.test(program))?.[1] ?? ANY_INSTALL;
  const cures = [
    earlier.has(installer) ? undefined : cureForMissing(system, program),
    HELPERS.includes(program) ? misplacedHelper(system, words[0] ?? '', earlier) : undefined,
  ];
  const isForced = words.some((word) => /^--(allowerasing|skip-broken)/.test(word));
  if (PACKAGE_MANAGER.test(program) && operands[0] === 'install' && !isForced && !earlier.has(MAY_CHANGE_PACKAGES)) {
    cures.push(...operands.slice(1).map((name) => cureForPackage(system, name)));
  }
  if (/^(systemctl|service|chkconfig)$/.test(program)) {
    cures.push(...operands.map((name) => renamedService(system, name.replace(/\.service$/, ''), earlier)));
  }
  const cure = cures.find(Boolean);
  return cure ? [warning('not-on-image', place, cure)] : [];
}

function misplacedHelper(system: System, path: string, earlier: Earlier): string | undefined {
  const lack = `${titleOf(system)} has no ${path}`;
  const folder = posix.dirname(path);
  if (system.variant === 'extended') return undefined;
  if (system.distribution === 'amazon-linux') {
    const isMisplaced = folder === PIP_HELPER_FOLDER && !earlier.has(FILLS_PIP_FOLDER);
    return isMisplaced ? `${lack}. Its helper scripts are in /opt/aws/bin.` : undefined;
  }
  const isMisplaced = folder === '/opt/aws/bin' && earlier.has(INSTALLS_HELPERS) && !earlier.has(FILLS_AWS_FOLDER);
  return isMisplaced ? `${lack}: pip puts the helper scripts in ${PIP_HELPER_FOLDER}. Call them there.` : undefined;
}

/** The agent's own installer, unlike its package, gives the service the same name everywhere. */
function renamedService(system: System, name: string, earlier: Earlier): string | undefined {
  return earlier.has(INSTALLS_AWSLOGS) ? cureForService(system, name) : undefined;
}

function faultsOfStep(system: System, { init, step: { action, path } }: StepEvent, earlier: Earlier): Fault[] {
  const at = (cure: string | undefined, ...below: string[]): Fault[] =>
    cure ? [warning('not-on-image', init.placeOf([...path, ...below]), cure)] : [];
  if (action.kind === 'service') {
    return action.ensureRunning || action.enabled ? at(renamedService(system, action.name, earlier)) : [];
  }
  if (action.kind !== 'packages' || !PACKAGE_MANAGER.test(action.manager) || earlier.has(MAY_CHANGE_PACKAGES))
    return [];
  return action.packages.flatMap(({ name }) => at(cureForPackage(system, name), name));
}
