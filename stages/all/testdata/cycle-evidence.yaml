version: 1
steps:
  notes: {stage: simulate, kind: notes}
  concepts: {stage: concepts, data: notes, text: note}
  patterns: {stage: patterns, codes: concepts, shuffles: 0}
  subject: {stage: cycle-evidence, patterns: patterns, resamples: 20}
