// Rewrites src/schemas/published/ from a conda environment that holds cfn-lint, and with it botocore. It takes
// about two minutes.
//
//   micromamba create -y -p DIR -c conda-forge cfn-lint && node scripts/aws-data/refresh.mjs DIR
import { copyFileSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ApiModels, readJson } from './api-models.mjs';
import { confirm } from './confirm.mjs';
import { offerings } from './offerings.mjs';
import { typeConstraints, unlistedAttributes } from './type-constraints.mjs';

const [environment] = process.argv.slice(2);
if (!environment) throw new Error('Name the conda environment that holds cfn-lint.');
const target = join(import.meta.dirname, '../../src/schemas/published');

const find = (folder, pattern) =>
  join(
    folder,
    readdirSync(folder).find((name) => pattern.test(name)),
  );
const packages = join(find(join(environment, 'lib'), /^python3\.\d\d$/), 'site-packages');
const [linter, botocore] = ['cfn-lint', 'botocore'].map((name) =>
  readJson(find(join(environment, 'conda-meta'), new RegExp(`^${name}-\\d`))),
);
const validator = readJson(join(import.meta.dirname, '../../node_modules/@aws/cloudformation-validate/package.json'));
const linterData = join(packages, 'cfnlint/data');
const models = new ApiModels(join(packages, 'botocore/data'));

const date = new Date(linter.timestamp * (linter.timestamp < 1e11 ? 1000 : 1)).toISOString().slice(0, 10);
const extract = {
  types: typeConstraints(linterData, models),
  attributes: unlistedAttributes(join(packages, 'cfnlint')),
  offerings: { date, ...offerings(linterData, models) },
  apis: models.inputLimits(),
};
confirm(extract.types);
writeFileSync(join(target, 'extract.json.gz'), gzipSync(JSON.stringify(extract), { level: 9 }));
copyFileSync(join(find(packages, /^cfn_lint-.*-info$/), 'licenses/LICENSE'), join(target, 'LICENSE.cfn-lint'));
writeFileSync(
  join(target, 'README.md'),
  `# AWS's published constraints

\`scripts/aws-data/refresh.mjs\` writes this folder. \`extract.json.gz\` holds data from three of AWS's projects:

| Project | Version | Licence | Data |
|---|---|---|---|
| [cfn-lint](https://github.com/aws-cloudformation/cfn-lint) | ${linter.version} (${date}) | MIT-0, in \`LICENSE.cfn-lint\` | Constraints on properties, instance types, engine versions and Lambda's runtimes |
| [botocore](https://github.com/boto/botocore) | ${botocore.version} | Apache-2.0, as this project is; copyright Amazon.com, Inc. or its affiliates | The limits in the API models |
| [cloudformation-validate](https://github.com/aws-cloudformation/cloudformation-validate) | ${validator.version} | Apache-2.0; copyright Amazon.com, Inc. or its affiliates | The families of EC2 instance types that each region lacks |

The build applies \`scripts/aws-data/corrections.mjs\`, and splits the result by service.

\`instance-memory.json.gz\` has the memory of each instance type, from [moto](https://github.com/getmoto/moto) 5.1.22's copy
of EC2's own answers (Apache-2.0). \`scripts/aws-data/instance-memory.mjs\` writes it.
`,
);
