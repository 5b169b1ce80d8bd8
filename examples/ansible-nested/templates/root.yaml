Description: A VPC in one nested stack, and a subnet in each of two more.

Parameters:
  Zones:
    Type: List<AWS::EC2::AvailabilityZone::Name>
    Default: eu-west-2a, eu-west-2b
  EnvironmentName:
    Type: String
    Default: development

Resources:
  Network:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: vpc.yaml
      Parameters:
        EnvironmentName: !Ref EnvironmentName

  FirstZone:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: zone.yaml
      Parameters:
        VpcId: !GetAtt Network.Outputs.VpcId
        Zone: !Select [0, !Ref Zones]
        CidrBlock: 10.0.0.0/24

  SecondZone:
    Type: AWS::CloudFormation::Stack
    Properties:
      TemplateURL: zone.yaml
      Parameters:
        VpcId: !GetAtt Network.Outputs.VpcId
        Zone: !Select [1, !Ref Zones]
        CidrBlock: 10.0.1.0/24

Outputs:
  VpcId:
    Value: !GetAtt Network.Outputs.VpcId
  FirstSubnetId:
    Value: !GetAtt FirstZone.Outputs.SubnetId
  SecondSubnetId:
    Value: !GetAtt SecondZone.Outputs.SubnetId
