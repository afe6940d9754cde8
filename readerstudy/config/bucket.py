"""S3-compatible storage. Its address and credentials are in boto3's own environment variables."""

import errno
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from storages.backends.s3 import S3Storage

logger = logging.getLogger(__name__)


@contextmanager
def _as_os_error() -> Iterator[None]:
    """Callers then treat a bucket's failure as they treat a disk's."""
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        logger.error("The file storage failed: %s", error)
        message = (
            "The file storage is full or cannot be reached. Nothing was lost: try again when it is back."
        )
        raise OSError(errno.EREMOTE, message) from error


class BucketStorage(S3Storage):
    def get_default_settings(self) -> dict[str, Any]:
        # A fault in the network must end as an error on a page, and not after minutes.
        config = Config(connect_timeout=5, retries={"mode": "standard", "total_max_attempts": 3})
        return super().get_default_settings() | {"client_config": config}

    save = _as_os_error()(S3Storage.save)
    open = _as_os_error()(S3Storage.open)
    listdir = _as_os_error()(S3Storage.listdir)
    delete = _as_os_error()(S3Storage.delete)

    @_as_os_error()
    def download(self, name: str, path: Path) -> None:
        """`open` would hold the whole file in memory."""
        self.bucket.download_file(self._normalize_name(name), str(path))

    @_as_os_error()
    def prepare(self) -> None:
        """Makes the bucket if it is new."""
        try:
            self.bucket.meta.client.head_bucket(Bucket=self.bucket_name)
        except ClientError as error:
            if error.response["Error"]["Code"] != "404":
                raise
            self.bucket.create()
