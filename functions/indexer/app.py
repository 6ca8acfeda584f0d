from turnledger.aws.entry import indexer_handler

handler = indexer_handler()
