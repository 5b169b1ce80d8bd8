Description: A subnet in one availability zone.

Parameters:
  VpcId:
    Type: AWS::EC2::VPC::Id
  Zone:
    Type: AWS::EC2::AvailabilityZone::Name
  CidrBlock:
    Type: String

Resources:
  Subnet:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref VpcId
      AvailabilityZone: !Ref Zone
      CidrBlock: !Ref CidrBlock

Outputs:
  SubnetId:
    Value: !Ref Subnet
