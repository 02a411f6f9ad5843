"""Work that is skipped for speed would have found nothing."""

import json
import random
import re
from itertools import product

from harness.checks import status as contracts
from harness.checks.rules.claims import phrases as claim_phrases
from harness.checks.rules.claims.actions import ENGLISH
from harness.trace.messages import Result


def test_every_built_in_phrase_holds_a_telling_word():
    words = set(re.findall(r"(?<![\\\w])[A-Za-z]+", claim_phrases._BUILT_IN.pattern)) | {"is", "has", "have", "it's"}
    words = sorted(words - {*ENGLISH.split("|")} | {"sent", "booked", "complete"})
    chance = random.Random(0)
    phrases = [*words, *map(" ".join, product(words, repeat=2))]
    phrases += [" ".join(chance.choices(words, k=4)) for _ in range(5000)]
    claims = [phrase for phrase in phrases if claim_phrases._BUILT_IN.search(phrase)]
    assert {"all set", "went through", "was successful"} <= {*claims}
    assert [claim for claim in claims if claim_phrases._TELLING_WORDS.isdisjoint(claim.lower().split())] == []


def test_plain_data_has_no_status_when_parsed_either(monkeypatch):
    keys, values = ("status", "error", "success", "ok", "id"), (None, False, "x", *contracts._SPELLINGS)
    fields = list(product(keys, values))
    texts = [json.dumps(dict(pair)) for pair in product(fields, repeat=2)]
    texts += ['{"\\u0065rror": "x"}', '["error"]', "[Error: x", '"Error: x"', "Error: x"]
    quick = [contracts.status_of(Result("", text)) for text in texts]
    monkeypatch.setattr(contracts, "is_plain_data", lambda result: False)
    assert quick == [contracts.status_of(Result("", text)) for text in texts]
