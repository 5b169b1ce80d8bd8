import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { EC2 } from '@aws-sdk/client-ec2';
import { afterAll, beforeAll, expect } from 'vitest';
import { example } from './examples.ts';
import { launchRegistry, pushImage } from './registry.ts';
import { scratchStackyard } from './stackyard.ts';

export const PAGE = '<h1>Served from a volume by a container</h1>\n';
/** The other tests of virtual machines build this one's image too. */
const AL2 = '/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2';

/** Deploys the example as the stack `site` for a file's tests, with a registry for its image. `flags` go to the server. */
export function useDockerVolume(flags = () => []) {
  const yard = scratchStackyard();
  let registry, url;
  const site = {
    yard,
    page: async () => (await fetch(url, { signal: AbortSignal.timeout(10_000) })).text(),
    inGuest: async (script) => {
      const { code, stdout, stderr } = await yard.sh('site/Server', `set -e; ${script}`);
      expect(code, stdout + stderr).toBe(0);
      return stdout.trim();
    },
  };

  beforeAll(async () => {
    registry = await launchRegistry(yard.folder);
    const root = join(yard.folder, 'busybox');
    mkdirSync(join(root, 'bin'), { recursive: true });
    writeFileSync(join(root, 'bin/busybox'), readFileSync('/bin/busybox'), { mode: 0o755 });
    symlinkSync('busybox', join(root, 'bin/httpd'));
    await pushImage(registry.address, 'docker/library/busybox', 'stable', root);

    await yard.serve('--mirror', `https://public.ecr.aws=http://${registry.address}`, ...flags());
    site.ec2 = new EC2(yard.settings());
    const deployed = await yard.up(example('docker-volume.yaml'), '--name', 'site', '-p', `Image=${AL2}`);
    expect(deployed, deployed.stderr).toMatchObject({ code: 0, status: 'CREATE_COMPLETE', diagnosis: [] });
    url = deployed.urls.WebsiteURL;
    const Filters = [{ Name: 'attachment.device', Values: ['/dev/sdf'] }];
    [site.attachment] = (await site.ec2.describeVolumes({ Filters })).Volumes[0].Attachments;
  }, 3_600_000);
  afterAll(async () => {
    registry?.stop();
    await yard.dispose();
  });
  return site;
}
