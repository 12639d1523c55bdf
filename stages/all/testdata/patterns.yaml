version: 1
steps:
  notes: {stage: simulate, kind: notes, subjects: 700}
  found: {stage: concepts, data: notes, text: note}
  subject: {stage: patterns, codes: found, shuffles: 99}
