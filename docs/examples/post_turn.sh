#!/bin/sh
# Post a finished turn. Usage: sh post_turn.sh turn.json
{ printf '{"turn":'; cat "$1"; printf '}'; } | gzip |
  curl --silent --show-error --fail-with-body --retry 3 \
    --header "Authorization: Bearer $TURNLEDGER_TOKEN" \
    --header "Content-Type: application/gzip" \
    --data-binary @- "$TURNLEDGER_URL/api/gv/turns"
