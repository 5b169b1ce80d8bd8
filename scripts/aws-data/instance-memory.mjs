// Rewrites src/schemas/published/instance-memory.json.gz from moto's copy of what DescribeInstanceTypes answers.
//
//   micromamba create -y -p DIR -c conda-forge --no-deps moto && node scripts/aws-data/instance-memory.mjs DIR
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';

const [environment] = process.argv.slice(2);
if (!environment) throw new Error('Name the conda environment that holds moto.');
const types = JSON.parse(gunzipSync(readFileSync(join(environment, 'moto/ec2/resources/instance_types.json.gz'))));
const sizes = Object.keys(types)
  .sort()
  .map((name) => [name, types[name].MemoryInfo.SizeInMiB]);
const target = join(import.meta.dirname, '../../src/schemas/published/instance-memory.json.gz');
writeFileSync(target, gzipSync(JSON.stringify(Object.fromEntries(sizes)), { level: 9 }));
