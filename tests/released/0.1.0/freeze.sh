#!/bin/sh
# How `store`, `wikis` and the answers were made: `sh freeze.sh PATH`, with the path of release 0.1.0's binary.
# tests/cli/released.rs checks that today's wikimill reads them. Never write them again with a later release.
set -eu
wikimill=$1
cd "$(dirname "$0")"
[ "$("$wikimill" --version)" = "wikimill 0.1.0" ]

"$wikimill" convert inputs/dump.ttl -o store --index external-ids,P856
"$wikimill" import wikis inputs/enwiki-*
"$wikimill" usage derive wikis store --wiki enwiki --class Q5 --columns label,P6.label
"$wikimill" usage derive wikis store --wiki dewiki --class Q5 --columns label,P6.label
"$wikimill" usage set wikis inputs/updates.jsonl
"$wikimill" dispatch wikis inputs/changes.jsonl --queue
"$wikimill" outbox ack wikis 1 --wiki enwiki

while read -r question; do
    echo "\$ $question"
    eval "\"\$wikimill\" $question"
done > answers.txt <<'END'
verify store
export store
get store Q1 Q2 Q9 P214 L7
resolve --store store Q9 https://de.wikipedia.org/wiki/Birkenwiek --to enwiki.title
resolve --store store --property P214 101 102 103
resolve --store store --property P856 https://example.org/ashford
search store birchwik --site enwiki
extract store --class Q4 --columns id,label,description,P6.label,P214,P1082,enwiki.badges --format csv
verify wikis
resolve --wikis wikis --site enwiki ash CAT:Towns Elmstow Atlantis
resolve --wikis wikis --store store Q1 Q9 Q6 --to enwiki.pageid
usage export wikis
usage export wikis --format jsonl
usage pages wikis Q1
usage entities wikis Portal:Towns --wiki enwiki
usage subscribers wikis Q3
usage top wikis
outbox status wikis
outbox read wikis --wiki enwiki
outbox read wikis --wiki dewiki
END
