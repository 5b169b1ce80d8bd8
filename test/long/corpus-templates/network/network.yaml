Parameters:
  VpcCidr: { Type: String }
  FirstSubnetCidr: { Type: String }
  SecondSubnetCidr: { Type: String }
Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties: { CidrBlock: !Ref VpcCidr }
  First:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Vpc, CidrBlock: !Ref FirstSubnetCidr }
  Second:
    Type: AWS::EC2::Subnet
    Properties: { VpcId: !Ref Vpc, CidrBlock: !Ref SecondSubnetCidr }
Outputs:
  Vpc:
    Value: !Ref Vpc
    Export: { Name: !Sub '${AWS::StackName}:Vpc' }
  Subnet:
    Value: !Ref First
    Export: { Name: !Join [':', [!Ref AWS::StackName, Subnet]] }
