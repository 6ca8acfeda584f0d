from turnledger.aws.entry import http_handler

handler = http_handler("search")
