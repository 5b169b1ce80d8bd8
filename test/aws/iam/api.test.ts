import { IAM, paginateListRoles } from '@aws-sdk/client-iam';
import { SSM } from '@aws-sdk/client-ssm';
import { STS } from '@aws-sdk/client-sts';
import { afterEach, beforeEach, describe, expect, test, vi } from 'vitest';
import { iamApi } from '../../../src/aws/iam/api/api.ts';
import { ssmApi } from '../../../src/aws/ssm/api/api.ts';
import { stsApi } from '../../../src/aws/sts/api/api.ts';
import { startGateway } from '../../support/gateway.ts';
import { allow, credentialsOf, deny, policyText, trust } from '../../support/policies.ts';

const ACCOUNT = '123456789012';
const TRUST_EC2 = policyText(trust({ Service: 'ec2.amazonaws.com' }));
const SSM_READER = 'arn:aws:iam::aws:policy/AmazonSSMReadOnlyAccess';
let gateway;
let iam;

beforeEach(async () => {
  gateway = await startGateway(iamApi, stsApi, ssmApi);
  iam = new IAM(gateway.settings());
  await as(SSM).putParameter({ Name: '/app/colour', Type: 'String', Value: 'blue' });
});
afterEach(() => {
  vi.useRealTimers();
  return gateway.dispose();
});

const as = (Client, key) => new Client(gateway.settings(key && { credentials: credentialsOf(key) }));
const read = async (key) => (await as(SSM, key).getParameter({ Name: '/app/colour' })).Parameter.Value;

async function makeRole(RoleName, AssumeRolePolicyDocument = policyText(trust({ AWS: ACCOUNT }))) {
  return (await iam.createRole({ RoleName, AssumeRolePolicyDocument })).Role.Arn;
}

async function makeUser(UserName) {
  await iam.createUser({ UserName });
  return (await iam.createAccessKey({ UserName })).AccessKey;
}

const assume = async (RoleArn, more, key) =>
  (await as(STS, key).assumeRole({ RoleArn, RoleSessionName: 'work', ...more })).Credentials;

describe('entities', () => {
  test('a role is found whatever the case of its name, and cannot go while it is in use', async () => {
    await iam.createRole({ RoleName: 'Web', Path: '/app/', AssumeRolePolicyDocument: TRUST_EC2 });
    await iam.tagRole({ RoleName: 'web', Tags: [{ Key: '__proto__', Value: 'v' }] });
    const { Role } = await iam.getRole({ RoleName: 'WEB' });
    expect(Role).toMatchObject({
      Arn: `arn:aws:iam::${ACCOUNT}:role/app/Web`,
      Tags: [{ Key: '__proto__', Value: 'v' }],
    });
    expect(decodeURIComponent(Role.AssumeRolePolicyDocument)).toBe(TRUST_EC2);
    await expect(makeRole('web')).rejects.toMatchObject({ name: 'EntityAlreadyExistsException' });

    const link = { InstanceProfileName: 'p', RoleName: 'Web' };
    await iam.createInstanceProfile(link);
    await iam.addRoleToInstanceProfile(link);
    await iam.attachRolePolicy({ RoleName: 'Web', PolicyArn: SSM_READER });
    expect((await iam.listInstanceProfilesForRole(link)).InstanceProfiles[0].Roles[0].Arn).toBe(Role.Arn);
    expect((await iam.listAttachedRolePolicies(link)).AttachedPolicies).toEqual([
      { PolicyName: 'AmazonSSMReadOnlyAccess', PolicyArn: SSM_READER },
    ]);
    await expect(iam.deleteRole(link)).rejects.toThrow('must remove roles from instance profile first.');
    await iam.removeRoleFromInstanceProfile(link);
    await expect(iam.deleteRole(link)).rejects.toThrow('must detach all policies first.');
    await iam.detachRolePolicy({ RoleName: 'Web', PolicyArn: SSM_READER });
    await iam.deleteRole(link);
    await expect(iam.getRole(link)).rejects.toMatchObject({
      name: 'NoSuchEntityException',
      message: 'The role with name Web cannot be found.',
    });
  });

  test('paging skips nothing when each page is deleted as it is read', async () => {
    for (const name of ['c', 'a', 'b']) await makeRole(name);
    const names = [];
    for await (const { Roles } of paginateListRoles({ client: iam, pageSize: 1 }, {})) {
      names.push(Roles[0].RoleName);
      await iam.deleteRole(Roles[0]);
    }
    expect(names).toEqual(['a', 'b', 'c']);
  });

  test("one of AWS's policies must exist at that path, and a near miss is explained", async () => {
    await makeRole('r');
    const PolicyArn = 'arn:aws:iam::aws:policy/AWSLambdaBasicExecutionRole';
    const error = await iam.attachRolePolicy({ RoleName: 'r', PolicyArn }).catch((each) => each);
    expect(error.message).toBe(`Policy ${PolicyArn} does not exist or is not attachable.`);
    expect(error.$response.headers['x-stackyard-explanation']).toContain(
      'policy/service-role/AWSLambdaBasicExecutionRole',
    );
  });

  test('a managed policy keeps five versions, of which the default applies', async () => {
    const key = await makeUser('ada');
    const { Arn: PolicyArn } = (await iam.createPolicy({ PolicyName: 'p', PolicyDocument: policyText(allow('ssm:*')) }))
      .Policy;
    await iam.attachUserPolicy({ UserName: 'ada', PolicyArn });
    const addVersion = () => iam.createPolicyVersion({ PolicyArn, PolicyDocument: policyText(deny('*')) });
    for (let count = 1; count < 5; count++) await addVersion();
    await expect(addVersion()).rejects.toMatchObject({ name: 'LimitExceededException' });
    expect(await read(key)).toBe('blue');
    await iam.setDefaultPolicyVersion({ PolicyArn, VersionId: 'v5' });
    await expect(read(key)).rejects.toThrow('with an explicit deny in an identity-based policy');
    expect((await iam.listPolicies({ OnlyAttached: true })).Policies).toMatchObject([
      { DefaultVersionId: 'v5', AttachmentCount: 1 },
    ]);
    expect((await iam.listEntitiesForPolicy({ PolicyArn })).PolicyUsers).toMatchObject([{ UserName: 'ada' }]);
  });

  test('a trust policy cannot name a role that does not exist', async () => {
    const document = policyText(trust({ AWS: `arn:aws:iam::${ACCOUNT}:role/gone` }));
    await expect(makeRole('r', document)).rejects.toMatchObject({ name: 'MalformedPolicyDocumentException' });
  });
});

describe('authorisation', () => {
  test('a user may do what its groups allow, within its boundary, while its key is active', async () => {
    const key = await makeUser('ada');
    await expect(read(key)).rejects.toMatchObject({
      name: 'AccessDeniedException',
      message:
        `User: arn:aws:iam::${ACCOUNT}:user/ada is not authorized to perform: ssm:GetParameter on resource: ` +
        `arn:aws:ssm:us-east-1:${ACCOUNT}:parameter/app/colour because no identity-based policy allows the ssm:GetParameter action`,
    });
    await iam.createGroup({ GroupName: 'g' });
    await iam.putGroupPolicy({
      GroupName: 'g',
      PolicyName: 'p',
      PolicyDocument: policyText(allow('ssm:Get*', 'arn:aws:ssm:*:*:parameter/app/*')),
    });
    await iam.addUserToGroup({ GroupName: 'g', UserName: 'ada' });
    expect(await read(key)).toBe('blue');
    await expect(as(SSM, key).getParameters({ Names: ['/app/colour', '/db/password'] })).rejects.toThrow(
      'parameter/db/password',
    );
    await expect(as(IAM, key).attachUserPolicy({ UserName: 'ada', PolicyArn: SSM_READER })).rejects.toMatchObject({
      name: 'AccessDenied',
    });

    await iam.putUserPermissionsBoundary({
      UserName: 'ada',
      PermissionsBoundary: 'arn:aws:iam::aws:policy/AmazonS3FullAccess',
    });
    await expect(read(key)).rejects.toThrow('because no permissions boundary allows');
    await iam.updateAccessKey({ ...key, Status: 'Inactive' });
    await expect(read(key)).rejects.toMatchObject({ name: 'UnrecognizedClientException' });
  });

  test("a session has its role's permissions, narrowed by its own policy, until it expires", async () => {
    const arn = await makeRole('reader');
    await iam.attachRolePolicy({ RoleName: 'reader', PolicyArn: SSM_READER });
    const key = await assume(arn);
    expect((await as(STS, key).getCallerIdentity({})).Arn).toBe(`arn:aws:sts::${ACCOUNT}:assumed-role/reader/work`);
    expect(await read(key)).toBe('blue');
    const narrowed = await assume(arn, { Policy: policyText(allow('s3:*')) });
    await expect(read(narrowed)).rejects.toThrow('because no session policy allows');
    await expect(read({ ...narrowed, SessionToken: key.SessionToken })).rejects.toMatchObject({
      name: 'UnrecognizedClientException',
    });
    await expect(assume(arn, { DurationSeconds: 7200 })).rejects.toThrow('exceeds the MaxSessionDuration');
    vi.setSystemTime(key.Expiration);
    await expect(read(key)).rejects.toMatchObject({ name: 'ExpiredTokenException' });
  });

  test('a session does not pass to a new role of the same name', async () => {
    const key = await assume(await makeRole('r'));
    await iam.deleteRole({ RoleName: 'r' });
    await makeRole('r');
    await expect(as(STS, key).getCallerIdentity({})).rejects.toMatchObject({ name: 'InvalidClientTokenId' });
  });

  test('the trust policy decides who may assume a role', async () => {
    const key = await makeUser('ada');
    const Condition = { StringEquals: { 'sts:ExternalId': 'word' } };
    const named = await makeRole(
      'named',
      policyText(trust({ AWS: `arn:aws:iam::${ACCOUNT}:user/ada` }, { Condition })),
    );
    const delegated = await makeRole('delegated');
    const denied = { name: 'AccessDenied' };
    await expect(assume(await makeRole('machine', TRUST_EC2))).rejects.toMatchObject(denied);
    await expect(assume(`${named}-missing`)).rejects.toMatchObject(denied);
    await expect(assume(named, {}, key)).rejects.toMatchObject(denied);
    expect((await assume(named, { ExternalId: 'word' }, key)).AccessKeyId).toMatch(/^ASIA/);
    await expect(assume(delegated, {}, key)).rejects.toMatchObject(denied);
    await iam.putUserPolicy({ UserName: 'ada', PolicyName: 'p', PolicyDocument: policyText(allow('sts:AssumeRole')) });
    expect((await assume(delegated, {}, key)).AccessKeyId).toMatch(/^ASIA/);
  });

  test('a session token stands for its user, and cannot be renewed with itself', async () => {
    const { Credentials } = await as(STS, await makeUser('ada')).getSessionToken({});
    expect((await as(STS, Credentials).getCallerIdentity({})).Arn).toBe(`arn:aws:iam::${ACCOUNT}:user/ada`);
    await expect(as(STS, Credentials).getSessionToken({})).rejects.toThrow(
      'Cannot call GetSessionToken with session credentials',
    );
  });

  test("an instance gets its profile's role, if that trusts EC2", async () => {
    await makeRole('web', TRUST_EC2);
    await makeRole('other', TRUST_EC2);
    const { Arn } = (await iam.createInstanceProfile({ InstanceProfileName: 'p' })).InstanceProfile;
    await iam.addRoleToInstanceProfile({ InstanceProfileName: 'p', RoleName: 'web' });
    const credentialsFor = (role) => gateway.services.iam.instanceCredentials(Arn, role, 'i-1');
    expect(credentialsFor('web').Expiration).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
    expect((await as(STS, credentialsFor('web')).getCallerIdentity({})).Arn).toMatch(/assumed-role\/web\/i-1$/);
    expect(credentialsFor('other')).toBeUndefined();
    await iam.updateAssumeRolePolicy({
      RoleName: 'web',
      PolicyDocument: policyText(trust({ Service: 'lambda.amazonaws.com' })),
    });
    expect(credentialsFor('web')).toBeUndefined();
  });
});
