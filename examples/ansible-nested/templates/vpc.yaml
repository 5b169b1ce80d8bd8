Description: A VPC.

Parameters:
  EnvironmentName:
    Type: String
    AllowedPattern: "[a-z]+"

Resources:
  Vpc:
    Type: AWS::EC2::VPC
    Properties:
      CidrBlock: 10.0.0.0/16
      Tags:
        - { Key: Environment, Value: !Ref EnvironmentName }

Outputs:
  VpcId:
    Value: !Ref Vpc
