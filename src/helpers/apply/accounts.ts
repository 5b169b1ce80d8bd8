import type { GroupAction, UserAction } from '../../init/model.ts';
import { findAccount, supplementaryGroupIds } from '../common/accounts.ts';
import type { Warner } from '../common/events.ts';
import { Failure } from '../common/failure.ts';
import { log } from '../common/log.ts';
import { Tool } from '../process/tool.ts';

export async function applyGroup({ name, gid, zeroPadded }: GroupAction, { tolerate }: Warner): Promise<boolean> {
  const existing = findAccount('group', name);
  if (existing) {
    if (gid !== undefined && gid !== existing.id) {
      throw new Failure(`Group ${name} exists with gid ${existing.id}, but gid ${gid} was requested`);
    }
    if (zeroPadded)
      tolerate(
        `AWS's cfn-init compares gids as text, and so fails once ${name} exists. Write ${gid}.`,
        'init-padded-gid',
      );
    return false;
  }
  await new Tool(['/usr/sbin/groupadd', '-r']).require(`Failed to create group ${name}`, ...option('-g', gid), name);
  log.info(`Created group ${name} successfully`);
  return true;
}

export async function applyUser({ name, uid, groups, homeDir }: UserAction): Promise<boolean> {
  const gids = [...new Set(groups.map(groupId))];
  const membership = option('-G', gids.join(',') || undefined);
  const existing = findAccount('passwd', name);
  if (!existing) {
    const useradd = new Tool(['/usr/sbin/useradd', '-M', '-r', '--shell', '/sbin/nologin']);
    await useradd.require(
      `Failed to add user ${name}`,
      ...option('-d', homeDir),
      ...option('-u', uid),
      ...membership,
      name,
    );
    log.info(`Created user ${name} successfully`);
    return true;
  }
  if (uid !== undefined && uid !== existing.id) {
    throw new Failure(`User ${name} exists with uid ${existing.id}, but uid ${uid} was requested`);
  }
  const current = supplementaryGroupIds(name);
  const sameGroups = current.length === gids.length && gids.every((gid) => current.includes(gid));
  const changes = [...(sameGroups ? [] : membership), ...(homeDir === existing.home ? [] : option('-d', homeDir))];
  if (changes.length === 0) return false;
  await new Tool(['/usr/sbin/usermod']).require(`Failed to modify user ${name}`, ...changes, name);
  log.info(`Modified user ${name} successfully`);
  return true;
}

function groupId(name: string): number {
  const group = findAccount('group', name);
  if (!group) throw new Failure(`${name} is not a valid group name`);
  return group.id;
}

function option(flag: string, value: string | number | undefined): string[] {
  return value === undefined ? [] : [flag, String(value)];
}
