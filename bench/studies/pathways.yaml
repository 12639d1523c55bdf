version: 1
params: {size: 1545} # notes

steps:
  notes: {stage: simulate, kind: notes, subjects: $(params.size)}
  found: {use: pathways, notes: notes, text: note}
