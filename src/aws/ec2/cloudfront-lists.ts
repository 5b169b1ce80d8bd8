// These are the ids of the prefix lists that AWS manages for CloudFront. Templates carry them in their Mappings.

export const CLOUDFRONT_LIST = 'com.amazonaws.global.cloudfront.origin-facing';
export const CLOUDFRONT_IPV6_LIST = 'com.amazonaws.global.ipv6.cloudfront.origin-facing';
/** The group that CloudFront makes in the VPC of a VPC origin. */
export const VPC_ORIGINS_GROUP = 'CloudFront-VPCOrigins-Service-SG';
/** A rule for one of the lists counts as this many towards its group's quota. */
export const CLOUDFRONT_LIST_WEIGHT = 55;

export const CLOUDFRONT_LIST_IDS: ReadonlyMap<string, [ipv4: string, ipv6: string]> = new Map([
  ['af-south-1', ['pl-c0aa4fa9', 'pl-08e545c506fc11b3d']],
  ['ap-east-1', ['pl-14b2577d', 'pl-09eb2ebd84c23b987']],
  ['ap-east-2', ['pl-0b51e244975ca1f58', 'pl-0675c4405f2d19014']],
  ['ap-northeast-1', ['pl-58a04531', 'pl-0f28cd4a128e7b13a']],
  ['ap-northeast-2', ['pl-22a6434b', 'pl-07ac407da2b364d6c']],
  ['ap-northeast-3', ['pl-31a14458', 'pl-04e68c40b871c8e6b']],
  ['ap-south-1', ['pl-9aa247f3', 'pl-029b73ad1ccf6fe97']],
  ['ap-south-2', ['pl-0a25c3463226fcc61', 'pl-045b5138c20f83bab']],
  ['ap-southeast-1', ['pl-31a34658', 'pl-02d26f62e3b1ed532']],
  ['ap-southeast-2', ['pl-b8a742d1', 'pl-033521892361c13a7']],
  ['ap-southeast-3', ['pl-bca247d5', 'pl-0b8932aa3ef329011']],
  ['ap-southeast-4', ['pl-0fb7e7cfe038ae0e9', 'pl-03292f9327ecaf81c']],
  ['ap-southeast-5', ['pl-09076f83e90b139d0', 'pl-015db6a9a3f8b7f38']],
  ['ap-southeast-6', ['pl-04ed52d45e258dfd3', 'pl-04ec346b0299ab3e3']],
  ['ap-southeast-7', ['pl-0857de2e2b1c7f2a2', 'pl-0d394c8e84df4ca56']],
  ['ca-central-1', ['pl-38a64351', 'pl-0c0fd74227163049a']],
  ['ca-west-1', ['pl-0530d4c590b35122b', 'pl-0cd01c4f03b66d585']],
  ['eu-central-1', ['pl-a3a144ca', 'pl-0624f1d638a3e93df']],
  ['eu-central-2', ['pl-00b37293991dbe6a8', 'pl-05ff33f3c280b2eb8']],
  ['eu-north-1', ['pl-fab65393', 'pl-05de9757262c679ba']],
  ['eu-south-1', ['pl-1bbc5972', 'pl-07b149cb3ccb7e2da']],
  ['eu-south-2', ['pl-052dcbe0f793f19da', 'pl-0454b1d06a3e15f2f']],
  ['eu-west-1', ['pl-4fa04526', 'pl-010bae2278f1a872d']],
  ['eu-west-2', ['pl-93a247fa', 'pl-0d7c235a121ad5fd1']],
  ['eu-west-3', ['pl-75b1541c', 'pl-06d246df64d68cb0a']],
  ['il-central-1', ['pl-0dd89524416301988', 'pl-023722c7ce8718ca2']],
  ['me-central-1', ['pl-05266a86378662c23', 'pl-08b3f3c9dc8f45b09']],
  ['me-south-1', ['pl-17b2577e', 'pl-04baf1fb5ff7e9290']],
  ['mx-central-1', ['pl-0246509e78ddf0729', 'pl-0df0f56c679a42f28']],
  ['sa-east-1', ['pl-5da64334', 'pl-0051b342e8bc54805']],
  ['us-east-1', ['pl-3b927c52', 'pl-02d12e369a4312e03']],
  ['us-east-2', ['pl-b6a144df', 'pl-079a97b94f32e4ee7']],
  ['us-west-1', ['pl-4ea04527', 'pl-06dd7c6e345937257']],
  ['us-west-2', ['pl-82a045eb', 'pl-07f8c64944f5dc195']],
]);

/** Returns the region and the address family of one of CloudFront's lists. */
export function cloudFrontListOf(id: string): { region: string; isIpv6: boolean } | undefined {
  const [region, ids] = [...CLOUDFRONT_LIST_IDS].find(([, each]) => each.includes(id)) ?? [];
  return region === undefined ? undefined : { region, isIpv6: ids?.[1] === id };
}
