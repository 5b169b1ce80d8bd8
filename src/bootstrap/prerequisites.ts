import { posix } from 'node:path';
import type { Action } from '../init/model.ts';
import type { CallEvent, StepEvent } from './boot.ts';
import { fileRunBy } from './follow-boot.ts';

// This file says which files, packages, accounts and services each step of a boot needs and provides.

export type Event = CallEvent | StepEvent;

/** Something that a step needs or provides, such as `file /etc/app.conf`, `package httpd` or `user web`. */
export type Prerequisite = `${'file' | 'folder' | 'package' | 'user' | 'group' | 'service'} ${string}`;

/** Packages that images come with, and that templates list only to be sure. */
const USUALLY_THERE =
  /^(package (curl|wget|tar|gzip|bzip2|unzip|zip|sed|grep|gawk|sudo|bash|rpm|yum|openssl|rsync|perl|python[\d.]*|cloud-init|chrony|rsyslog)|folder \/(tmp|opt|etc|root|srv|mnt|var|home(\/(ec2-user|ubuntu))?|usr(\/local)?(\/(s?bin|src|share))?)?)$/;
/** A program, a service or an account, and the packages that bring it under another name. */
const PACKAGES = new Map([
  ['apache', ['httpd']],
  ['mysqld', ['mysql-server']],
  ['mariadb', ['mariadb-server']],
  ['mysql', ['mariadb', 'mysql-server', 'mariadb-server']],
  ['mysqladmin', ['mysql', 'mariadb', 'mysql-server', 'mariadb-server']],
  ['node', ['nodejs']],
  ['npm', ['nodejs']],
  ['pip3', ['python3-pip']],
  ['psql', ['postgresql']],
]);
const SERVERS = new Map([
  ['mysql', ['mysqld', 'mariadb']],
  ['mysqladmin', ['mysqld', 'mariadb']],
  ['psql', ['postgresql']],
  ['createdb', ['postgresql']],
  ['redis-cli', ['redis']],
  ['docker', ['docker']],
]);
const READS_ITS_ARGUMENTS = /^(chmod|chown|cat|sed|python[\d.]*|php|ruby|perl|node|unzip|tar)$/;

export function providedBy(event: Event): Prerequisite[] {
  return thingsFrom(event).filter((thing) => !USUALLY_THERE.test(thing));
}

function thingsFrom(event: Event): Prerequisite[] {
  if (event.kind === 'step') return providedByAction(event.step.action);
  const { program, words } = event.call;
  const operands = words.slice(1).filter((word) => !word.startsWith('-'));
  if (/^(yum|dnf|apt|apt-get)$/.test(program) && operands[0] === 'install') {
    return operands.slice(1).map((name): Prerequisite => `package ${name}`);
  }
  return /^(useradd|adduser)$/.test(program) ? [`user ${words.at(-1)}`] : [];
}

function providedByAction(action: Action): Prerequisite[] {
  switch (action.kind) {
    case 'packages':
      return action.packages.map(({ name }): Prerequisite => `package ${name}`);
    case 'source':
      return [`folder ${posix.resolve('/', action.name)}`];
    case 'service':
      return action.ensureRunning ? [`service ${action.name}`] : [];
    case 'file':
    case 'user':
    case 'group':
      return [`${action.kind} ${action.name}`];
    default:
      return [];
  }
}

/** Lists what an event needs. Any one member of an inner list meets that need. */
export function needsOf(event: Event): Prerequisite[][] {
  if (event.kind === 'call') return event.call.conditional || event.call.tested ? [] : needsOfCall(event);
  const { action } = event.step;
  if (action.kind === 'file') return [action.owner, action.group].flatMap((name) => (name ? [account(name)] : []));
  if (action.kind === 'user') return action.groups.map(account);
  if (action.kind === 'service')
    return action.ensureRunning ? [[...software(action.name), ...unitFiles(action.name)]] : [];
  const cwd = action.kind === 'command' && 'line' in action.command ? action.command.cwd : undefined;
  return cwd?.startsWith('/') ? [foldersOf(cwd)] : [];
}

function needsOfCall({ call, folder }: CallEvent): Prerequisite[][] {
  const { program, words, reads } = call;
  const operands = words.slice(1).filter((word) => !word.startsWith('-'));
  // A file under /etc is often a package's, which Init replaces later.
  const inputs = /^(cp|mv)$/.test(program) ? operands.slice(0, -1) : READS_ITS_ARGUMENTS.test(program) ? operands : [];
  const read = inputs.filter((word) => !word.startsWith('/etc/'));
  const paths = [fileRunBy(call, folder) ?? [], reads, read].flat();
  const needs = paths
    .filter((path) => path.startsWith('/'))
    .map((path): Prerequisite[] => [`file ${path}`, ...foldersOf(path)]);
  const [first = '', second = ''] = operands;
  if (program === 'cd' && first.startsWith('/')) needs.push(foldersOf(first));
  if (program === 'chown') needs.push(...first.split(':').map(account));
  const service =
    program === 'systemctl' && /^(start|restart|enable)$/.test(first) ? second : program === 'service' ? first : '';
  if (service)
    needs.push([...software(service.replace(/\.service$/, '')), ...unitFiles(service.replace(/\.service$/, ''))]);
  const isLocal = !words.some((word) => /^(-[hHV]|--host|--version)/.test(word));
  if (isLocal) needs.push((SERVERS.get(program) ?? []).map((name): Prerequisite => `service ${name}`));
  return [software(program), ...needs];
}

function software(name: string): Prerequisite[] {
  return [name, ...(PACKAGES.get(name) ?? [])].map((each): Prerequisite => `package ${each}`);
}

function account(name: string): Prerequisite[] {
  return [`user ${name}`, `group ${name}`, ...software(name)];
}

function unitFiles(service: string): Prerequisite[] {
  const folders = ['/etc', '/lib', '/usr/lib'].map((root) => `${root}/systemd/system`);
  return [`file /etc/init.d/${service}`, ...folders.map((folder): Prerequisite => `file ${folder}/${service}.service`)];
}

/** The folders that an archive could be unpacked in to make this path. */
function foldersOf(path: string): Prerequisite[] {
  const steps = posix.resolve(path).split('/').slice(0, 12);
  return steps.slice(1).map((_, index): Prerequisite => `folder ${steps.slice(0, index + 2).join('/')}`);
}
