"""Post a finished turn, then read its summary. Usage: python post_turn.py turn.json"""

import json
import os
import sys
from pathlib import Path

from turnledger.client import Client

turn = json.loads(Path(sys.argv[1]).read_bytes())

with Client(os.environ["TURNLEDGER_URL"], os.environ["TURNLEDGER_TOKEN"]) as ledger:
    posted = ledger.post_turn(turn)
    print(posted["result"], ledger.summary(posted["id"])["toolCounts"])
