import type { Forwarding, Policy, PolicyKind, Selection } from './model.ts';

// These are the cache policies and origin request policies that every account has, as CloudFront's guide lists them.

export const ALL: Selection = { names: [], except: true };
export const EVERYTHING: Forwarding = { headers: ALL, cookies: ALL, queries: ALL };

const only = (...names: string[]): Selection => ({ names });
const encodings = ['br', 'gzip'];
const CORS = ['Origin', 'Access-Control-Request-Headers', 'Access-Control-Request-Method'];
const BY_ORIGIN = {
  headers: only('Host', 'Origin', 'X-HTTP-Method-Override', 'X-HTTP-Method', 'X-Method-Override'),
  cookies: ALL,
  encodings,
};

const POLICIES: Record<PolicyKind, [id: string, name: string, passes: Forwarding][]> = {
  cache: [
    [
      '2e54312d-136d-493c-8eb9-b001f22f67d2',
      'Amplify',
      { ...EVERYTHING, headers: only('Authorization', 'CloudFront-Viewer-Country', 'Host'), encodings },
    ],
    ['4135ea2d-6df8-44a3-9df3-4b5a84be39ad', 'CachingDisabled', {}],
    ['658327ea-f89d-4fab-a63d-7e88639e58f6', 'CachingOptimized', { encodings }],
    ['b2884449-e4de-46a7-ac36-70bc7f1ddd6d', 'CachingOptimizedForUncompressedObjects', {}],
    [
      '08627262-05a9-4f76-9ded-b50ca2e3a84f',
      'Elemental-MediaPackage',
      { headers: only('Origin'), queries: only('aws.manifestfilter', 'start', 'end', 'm'), encodings: ['gzip'] },
    ],
    ['83da9c7e-98b4-4e11-a168-04f0df8e2c65', 'UseOriginCacheControlHeaders', BY_ORIGIN],
    [
      '4cc15a8a-d715-48a4-82b8-cc0b614638fe',
      'UseOriginCacheControlHeaders-QueryStrings',
      { ...BY_ORIGIN, queries: ALL },
    ],
  ],
  'origin-request': [
    ['216adef6-5c7f-47e4-b989-5492eafa07d3', 'AllViewer', EVERYTHING],
    [
      '33f36d7e-f396-46d9-90e0-52428a34d9dc',
      'AllViewerAndCloudFrontHeaders-2022-06',
      {
        ...EVERYTHING,
        added: ['CloudFront-Forwarded-Proto', 'CloudFront-Viewer-Address', 'CloudFront-Viewer-Http-Version'],
      },
    ],
    [
      'b689b0a8-53d0-40ab-baf2-68738e2966ac',
      'AllViewerExceptHostHeader',
      { ...EVERYTHING, headers: { names: ['Host'], except: true } },
    ],
    ['59781a5b-3903-41f3-afcb-af62929ccde1', 'CORS-CustomOrigin', { headers: only('Origin') }],
    ['88a5eaf4-2fd4-4709-b370-b4c650ea3fcf', 'CORS-S3Origin', { headers: only(...CORS) }],
    [
      '775133bc-15f2-49f9-abea-afb2e0bf67d2',
      'Elemental-MediaTailor-PersonalizedManifests',
      { headers: only(...CORS, 'User-Agent', 'X-Forwarded-For'), queries: ALL },
    ],
    ['bf0718e1-ba1e-49d1-88b1-f726733018ae', 'HostHeaderOnly', { headers: only('Host') }],
    ['acba4595-bd28-49b8-b9fe-13317c0390fa', 'UserAgentRefererHeaders', { headers: only('User-Agent', 'Referer') }],
  ],
};

export const MANAGED_POLICIES: Policy[] = (['cache', 'origin-request'] as const).flatMap((kind) =>
  POLICIES[kind].map(([id, name, passes]) => ({ id, kind, name: `Managed-${name}`, ...passes })),
);
