"""One run of the indexer function."""

from aws_lambda_powertools.metrics import MetricUnit, single_metric

from turnledger.core.settings import Settings
from turnledger.search.indexer import drain
from turnledger.storage.interface import Store

# A step that has begun is finished, so part of the run's time is kept back for that.
_INDEXING_SHARE = 0.5


def work_off(store: Store, settings: Settings, seconds: float) -> None:
    done = drain(store, settings, seconds=seconds * _INDEXING_SHARE)
    with single_metric("Behind", MetricUnit.Count, int(not done)):
        pass
