import { expect, test } from 'vitest';
import { warmPackages } from '../../src/resources/ec2/warm-packages.ts';

const init = (content) => ({ 'AWS::CloudFormation::Init': content });
const yum = (...names) => ({ packages: { yum: Object.fromEntries(names.map((name) => [name, []])) } });

const METADATA = {
  Box: init({
    configSets: { default: ['web'], data: ['db'], both: [{ ConfigSet: 'default' }, 'db'] },
    web: yum('php', 'httpd'),
    db: yum('mariadb', 'php'),
  }),
  Shared: init({ config: { packages: { apt: { 'g++': [], git: ['2.39'] }, python: { flask: [] } } } }),
  Odd: init({ config: yum('--nogpgcheck', 'https://example.com/a', 'a.rpm', './a', '@core', 'php*', 'vim-', 'a b') }),
  Broken: init({ configSets: { default: ['missing'] } }),
};

test.each([
  ['cfn-init -v --stack s --resource Box --region r', ['yum:httpd', 'yum:php']],
  ['/opt/aws/bin/cfn-init -s s \\\r\n  -r Box -c data || exit', ['yum:mariadb', 'yum:php']],
  ['cfn-init --resource="Box" --configsets=both', ['yum:httpd', 'yum:mariadb', 'yum:php']],
  ["cfn-init -r Box --configsets 'data,default'", ['yum:httpd', 'yum:mariadb', 'yum:php']],
  ['runcmd:\n  - ["cfn-init", "-s", "s", "-r", "Shared"]', ['apt:g++']],
  ['cfn-init -r Shared && sh -c true', ['apt:g++']],
  ['# cfn-init -r Box\ncfn-signal --resource Box', []],
  ['cfn-init -r Box -c $SETS', []],
  ['cfn-init -r Odd', []],
  ['cfn-init -r Broken', []],
  ['cfn-init -r Absent', []],
])('%j preinstalls %j', (script, packages) => {
  const userData = Buffer.from(script).toString('base64');
  expect(warmPackages({ userData }, (name) => METADATA[name])).toEqual(packages);
});
