import { testComputeContract } from '../support/compute-contract.ts';
import { openContainerBackEnd } from '../support/container-back-end.ts';

testComputeContract(openContainerBackEnd);
