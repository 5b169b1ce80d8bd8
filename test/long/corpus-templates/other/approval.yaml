Resources:
  Handle:
    Type: AWS::CloudFormation::WaitConditionHandle
  Approval:
    Type: AWS::CloudFormation::WaitCondition
    Properties: { Handle: !Ref Handle, Timeout: 600 }
