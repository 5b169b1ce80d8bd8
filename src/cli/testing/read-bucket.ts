import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../lib/host-error.ts';
import type { GivenBucket, GivenObject } from '../../protocol/control/given.ts';
import type { Field } from './yaml-field.ts';

// This file reads a given bucket, and lists the files that become its objects.

const LONGEST_KEY_BYTES = 1024;

export function readBucket(field: Field): Pick<GivenBucket, 'public' | 'objects'> {
  const keys = field.object(['public', 'objects']);
  const objects = new Map<string, GivenObject>();
  for (const [key, contents] of keys.objects?.entries() ?? []) {
    for (const object of readObjects(key, contents)) {
      const size = Buffer.byteLength(object.name);
      if (size === 0 || size > LONGEST_KEY_BYTES) contents.fail(`A key has 1 to ${LONGEST_KEY_BYTES} bytes.`);
      if (objects.has(object.name)) contents.fail(`The object ${object.name} is given twice.`);
      objects.set(object.name, object);
    }
  }
  return { public: keys.public?.boolean() ?? false, objects: [...objects.values()] };
}

function readObjects(key: string, field: Field): GivenObject[] {
  const { at } = field;
  if (!field.isMapping) return [{ name: key, at, text: field.text() }];
  const { file, folder } = field.object(['file', 'folder']);
  if (file && folder) field.fail('Give either a file or a folder.');
  const source = file ?? folder ?? field.missing('file or folder');
  const path = source.path();
  try {
    if (file && !statSync(path).isFile()) throw new Error('it is not a file');
    if (file) return [{ name: key, at, file: path }];
    const prefix = key === '' || key === '/' ? '' : key.replace(/\/?$/, '/');
    return readdirSync(path, { recursive: true, encoding: 'utf8' })
      .filter((name) => statSync(join(path, name)).isFile())
      .map((name) => ({ name: prefix + name, at, file: join(path, name) }));
  } catch (error) {
    return source.fail(`Cannot read ${source.text()}: ${messageOf(error)}.`);
  }
}
