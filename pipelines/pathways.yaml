pipeline: pathways
title: Candidate pathways from the cycles among patterns of symptoms
citation: >-
  Karisani N, Platt DE, Basu S, Parida L (2021). Inferring COVID-19 biological pathways from
  clinical phenotypes via topological analysis. arXiv:2101.07417.

inputs:
  notes: {type: table, doc: "The notes. A subject may have several rows; without a subject, each row is a patient."}

params:
  method: {type: text, default: evidence, oneof: [evidence, published], doc: "evidence reports only the cycles that the data support; published reports every cycle, as the paper does."}
  text: {type: columns, doc: The columns that hold the notes.}
  curation: {type: text, optional: true, doc: "A text file whose lines add terms, merge concepts, and reject either."}
  unclear: {type: text, default: absent, doc: 'Whether the cough in "no fever, cough" is absent or present.'}
  min_share: {type: number, default: 0.003, doc: The minimum fraction of patients in which a concept must occur.}
  max_order: {type: integer, default: 4, doc: The maximum number of concepts in a pattern.}
  min_count: {type: integer, default: 5, doc: The minimum number of patients in a pattern of several concepts. The paper states no such limit.}
  min_z: {type: number, default: 2, doc: The minimum absolute z-score of the cumulant of several concepts. The paper states no cut-off.}
  shuffles: {type: integer, default: 999, doc: The number of permutations for each cumulant's p-value.}
  max_p: {type: number, default: 1, doc: The largest p-value at which a pattern of several concepts is kept.}
  max_patterns: {type: integer, default: 20000, doc: The maximum number of patterns to test. More are an error.}
  within: {type: number, default: 0.25, doc: The Jaccard distance up to which two patterns are listed as redescriptions.}
  threshold: {type: number, default: 0.5, doc: The Jaccard distance up to which patterns are joined.}
  max_dimension: {type: integer, default: 2, doc: "The highest dimension of the bars: 1 for loops, 2 for voids."}
  resamples: {type: integer, default: 200, doc: The number of patient resamples in which each cycle is searched for.}
  draw: {type: integer, default: 12, doc: "How many cycles the report draws, from the most persistent."}

outputs: {bars: homology, cycles: homology.cycles, patterns: patterns, codes: concepts, evidence: evidence}

steps:
  concepts:
    stage: concepts
    title: Concepts in the notes
    data: notes
    text: $(params.text)
    curation: $(params.curation)
    unclear: $(params.unclear)
    min_share: $(params.min_share)
  patterns:
    stage: patterns
    title: Patterns of concepts
    codes: concepts
    max_order: $(params.max_order)
    min_count: $(params.min_count)
    min_z: $(params.min_z)
    shuffles: $(params.shuffles)
    max_p: $(params.max_p)
    max_patterns: $(params.max_patterns)
    within: $(params.within)
  evidence:
    stage: cycle-evidence
    title: Evidence for cycles
    patterns: patterns
    threshold: $(params.threshold)
    resamples: $(params.resamples)
  homology:
    stage: rips
    title: Cycles among the patterns
    patterns: patterns
    threshold: $(params.threshold)
    evidence: '$(params.method == "published" ? nil : "evidence")'
    max_dimension: $(params.max_dimension)
    resamples: $(params.resamples)
    draw: $(params.draw)
