import json

from botocore.session import Session

from tests import stores
from tests.commands import failed, printed
from tests.ledger import Api


def test_stack_gets_its_first_owner_from_the_operators_credentials(open_aws):
    outputs = {"TableName": stores.TABLE, "BucketName": stores.BUCKET, "ApiUrl": "https://a.test"}
    template = {
        "Resources": {"Queue": {"Type": "AWS::SQS::Queue"}},
        "Outputs": {name: {"Value": value} for name, value in outputs.items()},
    }
    cloudformation = Session().create_client("cloudformation")
    cloudformation.create_stack(StackName="ledger", TemplateBody=json.dumps(template))
    token = printed("token", "create", "--role", "owner", "--stack", "ledger").strip()
    assert Api.over(open_aws()).with_token(token).get("/api/gv/turns")["turns"] == []
    assert "Cannot read the stack other" in failed("token", "list", "--stack", "other")
