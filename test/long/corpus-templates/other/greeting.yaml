Parameters:
  Greeting: { Type: String, Default: Hello }
Resources:
  Stored:
    Type: AWS::SSM::Parameter
    Properties: { Type: String, Value: !Ref Greeting }
Outputs:
  Said:
    Value: !GetAtt Stored.Value
