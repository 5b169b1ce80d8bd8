import { Home } from '../../lib/home.ts';
import { type Content, contentNamed, makeRunnerImage } from '../../operations/runner-image.ts';
import { usualOptions } from '../connection/connect.ts';
import { secondsSince } from '../render/text.ts';
import { UsageError } from '../usage-error.ts';

const COMMON = ['amazon-linux-2023', 'amazon-linux-2', 'ubuntu-24.04', 'unknown'];
/** The registry is required, so that a slip cannot publish the image on Docker Hub. */
const REFERENCE =
  /^((?:localhost|[\w-]+(?:\.[\w-]+)+|[\w-]+(?=:))(?::\d+)?(?:\/[a-z\d]+(?:(?:\.|__?|-+)[a-z\d]+)*)+):(\w[\w.-]{0,127})$/;

export async function runnerImage(reference: string, flags: { with?: string[]; push: boolean }): Promise<void> {
  const [, repository, tag] = REFERENCE.exec(reference.trim()) ?? [];
  if (!repository || !tag) {
    throw new UsageError(
      `An image is named REGISTRY/NAME:TAG, with NAME in lower case, as in registry.example.com/stackyard:1, not "${reference}".`,
    );
  }
  const names = (flags.with ?? ['common']).flatMap((each) => each.split(',')).map((name) => name.trim());
  const contents = [...new Set(names.flatMap((name) => (name === 'common' ? COMMON : name)))].map(readContent);
  const home = new Home();
  const options = await usualOptions(home);
  const start = performance.now();
  await makeRunnerImage(
    { repository, tag, contents, push: flags.push, cacheFolder: home.cacheFolder, options },
    (line) => console.error(`${secondsSince(start).padStart(6)}  ${line}`),
  );
  console.log(`${flags.push ? 'Pushed' : 'Built'} ${repository}:${tag}.`);
}

function readContent(name: string): Content {
  const content = contentNamed(name);
  if (content) return content;
  throw new UsageError(
    `--with has no image "${name}". It takes:
  common                                                    ${COMMON.join(', ')}
  a system: amazon-linux-2, ubuntu-22.04, debian-12, ...    with -vm at its end, as a virtual machine
  unknown, unknown-apt                                      for ids that Stackyard does not know
  a function's runtime: python3.13, nodejs22.x, ...
  mariadb, postgresql`,
  );
}
