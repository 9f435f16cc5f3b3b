"""A sense scorer for `--scorer`: favours words in the top candidates of the other spans."""

import json
import sys
from collections import defaultdict

print(json.dumps({"name": "echo", "features": [{"name": "Echo", "weight": 0.1}]}), flush=True)

for line in sys.stdin:
    spans = json.loads(line)["spans"]
    span_starts_by_word: defaultdict[str, set[int]] = defaultdict(set)
    for span in spans:
        for word in span["candidates"][0]["words"]:
            span_starts_by_word[word].add(span["start"])

    scores = []
    for span in spans:
        current_start = {span["start"]}
        echo_counts = [
            sum(bool(span_starts_by_word[word] - current_start) for word in candidate["words"])
            for candidate in span["candidates"]
        ]
        scores.append([[count] for count in echo_counts])
    print(json.dumps({"scores": scores}), flush=True)
