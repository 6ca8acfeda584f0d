"""The store on DynamoDB and S3."""

from pathlib import Path
from typing import TYPE_CHECKING, cast

from botocore.session import Session

from turnledger.base.storage.aws_calls import CLIENT_CONFIG
from turnledger.base.storage.dynamodb import DynamoRows
from turnledger.base.storage.interface import Key
from turnledger.base.storage.s3 import S3Blobs

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient


class AwsStore(DynamoRows, S3Blobs):
    """Region, credentials and endpoint come from the standard AWS variables."""

    folder: Path | None = None

    def __init__(self, table: str, bucket: str) -> None:
        self.table = table
        self.bucket = bucket
        self.session = Session()
        self.dynamodb = cast(
            "DynamoDBClient", self.session.create_client("dynamodb", config=CLIENT_CONFIG)
        )

    def sync(self) -> None:
        """Nothing to do: both services answer only once a write is durable."""

    def damaged_rows(self) -> list[Key]:
        """DynamoDB checks and mends its own copies."""
        return []

    def scrub(self) -> None:
        """Nothing to do: the store has no files of its own."""
