import type { Field } from '../field.ts';
import type { GroupAction, UserAction } from '../model.ts';

export function readGroup(field: Field): GroupAction {
  checkAttributes(field, ['gid']);
  const gid = readId(field.get('gid'));
  const zeroPadded = /^0\d/.test(field.get('gid').given?.scalar() ?? '') || undefined;
  return { kind: 'group', name: field.name, gid, zeroPadded };
}

export function readUser(field: Field): UserAction {
  checkAttributes(field, ['groups', 'uid', 'homeDir']);
  const groups = field.get('groups').given;
  if (typeof groups?.value === 'string') {
    groups.tolerate(
      "groups is not a list, so AWS's cfn-init takes each letter for a group. Write a list.",
      'init-groups-text',
    );
  }
  return {
    kind: 'user',
    name: field.name,
    uid: readId(field.get('uid')),
    groups: groups?.items().map((item) => item.text()) ?? [],
    homeDir: field.get('homeDir').given?.text(),
  };
}

function checkAttributes(field: Field, known: string[]): void {
  field.ignoreOtherKeys(known);
  if (!(field.value instanceof Map))
    field.tolerate(`${field.name} has no value, which crashes AWS's cfn-init. Write {}.`, 'init-empty-account');
}

function readId(field: Field): number | undefined {
  const text = field.given?.scalar().trim();
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text)) throw field.error(`${field.name} must be a whole number, not ${text}`);
  return Number(text);
}
